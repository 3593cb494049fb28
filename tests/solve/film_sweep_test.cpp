#include <gtest/gtest.h>

#include "lissom/energy/membrane.hpp"
#include "lissom/solve/potential.hpp"
#include "lissom/terms/membrane/rubber_excess.hpp"
#include "support/energies.hpp"
#include "support/membranes.hpp"

namespace lissom::testing {
namespace {

/// One step of a model under its weight, from rest.
struct FilmStep {
  FilmStep(Model from, double step) : model(std::move(from)), topology(model), dt(step) {
    start = position = inertia.target = model.rest;
    for (const double mass : model.mass) {
      inertia.stiffness.push_back(mass / (dt * dt));
      inertia.force.push_back(mass * model.gravity);
      inertia.free.push_back({1, 1, 1});
    }
  }

  double energy(const Field& at) const {
    double sum = variational_energy(model, at, inertia.target, start, dt);
    for (std::size_t i = 0; i < at.size(); ++i) {
      const Vec3 offset = at[i] - inertia.target[i];
      sum += dot(offset, (inertia.stiffness[i] - model.mass[i] / (dt * dt)) / 2 * offset - inertia.force[i]);
    }
    return sum;
  }

  template <class Real = double>
  Field swept(int sweeps, std::span<const double> sizes = {},
              InstructionSet set = preferred_instruction_set()) const {
    Sweep<Real> sweep(model, topology, set);
    sweep.begin_step(inertia, start, 1 / dt);
    sweep.set_step_sizes(sizes);
    sweep.load(position);
    for (int i = 0; i < sweeps; ++i) sweep.relax();
    Field result = position;
    sweep.store(inertia.free, result);
    return result;
  }

  Model model;
  Topology topology;
  double dt;
  InertiaTerm inertia;
  Field start, position;
};

// A film with a fin on one of its edges and a triangle that hangs by a corner, beside a solid and a plain
// film.
Model mixed_model(FilmMaterial film, const std::array<Index, 2>& cells) {
  Mesh mesh = rough_sheet(cells);
  const auto extra = Index(mesh.vertices.size());
  const Triangle middle = mesh.triangles[mesh.triangles.size() / 2];
  for (const Vec3& offset : {Vec3{0, 0, 1}, Vec3{0, 0.5, -1}, Vec3{0.7, 0, -1}})
    mesh.vertices.push_back(mesh.vertices[middle[0]] + cell * offset);
  mesh.triangles.push_back({middle[0], middle[1], extra});
  mesh.triangles.push_back({middle[0], extra + 1, extra + 2});
  Model model = solid(rough_block({1, 1, 1}), {material(Law::smith, 1e5, 0.3, 100)});
  film.bending = 0;  // it reaches a sweep as a force
  model.add_film("film", mesh, film);
  model.add_film("other", rough_sheet({1, 2}),
                 {.young = 3e5, .density = 500, .thickness = 0.01, .bending = 0});
  return model;
}

template <class Check>
void for_each_film_step(const Check& check, const std::array<Index, 2>& cells = {4, 3},
                        const std::vector<NamedFilm>& kinds = membrane_kinds()) {
  for (const auto& [name, film] : kinds) {
    for (const double shake : {0.05, 0.6}) {
      SCOPED_TRACE(::testing::Message() << name << ", shaken by " << shake);
      FilmStep step(mixed_model(film, cells), 0.02);
      Random random;
      step.start = random.shaken(step.model.rest, 0.05 * cell);
      step.position = random.shaken(step.model.rest, shake * cell);
      check(step);
    }
  }
}

Field swept_gradient(const FilmStep& step, const Field& at) {
  Sweep<double> sweep(step.model, step.topology);
  sweep.begin_step(step.inertia, step.start, 1 / step.dt);
  sweep.load(at);
  Field gradient;
  sweep.evaluate(gradient);
  return gradient;
}

TEST(FilmSweep, HasTheEnergyAndTheGradientOfTheScalarLawInEachInstructionSet) {
  for_each_film_step([](const FilmStep& step) {
    const Field expected =
        differenced_gradient([&](const Field& at) { return step.energy(at); }, step.position);
    for (const InstructionSet set : supported_instruction_sets()) {
      const auto check = [&](auto sweep, double tolerance) {
        sweep.begin_step(step.inertia, step.start, 1 / step.dt);
        sweep.load(step.position);
        Field gradient;
        const EnergySums sums = sweep.evaluate(gradient);
        EXPECT_NEAR(sums.total / step.energy(step.position), 1, tolerance) << name_of(set);
        EXPECT_NEAR(sums.elastic / elastic_energy(step.model, step.position), 1, tolerance) << name_of(set);
        EXPECT_LT(distance(gradient, expected), (1e-7 + tolerance) * length(expected)) << name_of(set);
      };
      check(Sweep<double>(step.model, step.topology, set), 1e-12);
      check(Sweep<float>(step.model, step.topology, set), 1e-4);
    }
  });
}

BlockMatrix hessian_of(const FilmStep& step, Curvature curvature) {
  BlockMatrix hessian(step.topology.neighbours);
  add_membrane_hessian(step.model, step.position, step.start, 1 / step.dt, curvature, hessian);
  return hessian;
}

TEST(MembraneHessian, IsTheDerivativeOfTheGradient) {
  for_each_film_step([](FilmStep& step) {
    step.inertia.stiffness.assign(step.start.size(), 0);
    BlockMatrix hessian = hessian_of(step, Curvature::exact);
    add_solid_hessian(step.model, step.position, step.start, 1 / step.dt, Curvature::exact, hessian);
    const Field direction = Random(5).shaken(Field(step.start.size()), 1),
                image = product(hessian, direction);
    const auto gradient = [&](const Field& at) { return swept_gradient(step, at); };
    EXPECT_LT(distance(image, differenced_along(gradient, step.position, direction)), 1e-7 * length(image));
  });
}

void expect_positive_hessian(const FilmStep& step) {
  BlockMatrix hessian = hessian_of(step, Curvature::positive);
  Dense dense(3 * step.start.size(), std::vector(3 * step.start.size(), 0.0));
  for (Index row = 0; row < hessian.size(); ++row) {
    for (const Index column : hessian.pattern()[row]) {
      for (int i = 0; i < 9; ++i)
        dense[3 * row + i / 3][3 * column + i % 3] = hessian(row, column)(i / 3, i % 3);
    }
  }
  const Dense positive = positive_part(dense);
  for (std::size_t i = 0; i < dense.size(); ++i) EXPECT_NEAR(positive[i][i], dense[i][i], 1e-6);
}

TEST(MembraneHessian, HasAPositiveFormThatIsExactUnderTension) {
  for_each_film_step(
      [](FilmStep& step) {
        expect_positive_hessian(step);
        step.position = moved(step.start, 0.5, step.start);
        const Field direction = Random(5).shaken(Field(step.start.size()), 1);
        EXPECT_EQ(product(hessian_of(step, Curvature::positive), direction),
                  product(hessian_of(step, Curvature::exact), direction));
      },
      {1, 1});
}

TEST(MembraneHessian, HasAPositiveFormWhereALawIsNotConvexInTheStrain) {
  std::vector<NamedFilm> kinds = rubber_kinds();
  std::erase_if(kinds, [](const NamedFilm& kind) { return kind.film.wrinkling != Wrinkling::always; });
  kinds.push_back({"a weave", {.young = 1e6, .poisson = 0.9, .density = 1000, .thickness = 0.015}});
  for_each_film_step(
      [](FilmStep& step) {
        for (Vec3& point : step.position) point = times({2, 1.4, 1}, point);
        expect_positive_hessian(step);
      },
      {1, 1}, kinds);
}

TEST(RubberExcess, CompletesTheSweepsEnergyAndGradient) {
  for_each_film_step(
      [](FilmStep& step) {
        step.inertia.stiffness.assign(step.start.size(), 0);
        RubberExcess excess(step.model, step.topology);
        excess.begin_step(step.start, 1 / step.dt);
        Sweep<double> sweep(step.model, step.topology);
        sweep.begin_step(step.inertia, step.start, 1 / step.dt);
        EnergySums sums;
        const auto gradient = [&](const Field& at) {
          Field sum;
          sweep.load(at);
          sums = sweep.evaluate(sum);
          excess.evaluate(at, sum, sums);
          return sum;
        };
        const Field expected =
            differenced_gradient([&](const Field& at) { return step.energy(at); }, step.position);
        EXPECT_LT(distance(gradient(step.position), expected), 1e-7 * length(expected));
        EXPECT_NEAR(sums.total / step.energy(step.position), 1, 1e-10);
        EXPECT_NEAR(sums.elastic / elastic_energy(step.model, step.position), 1, 1e-10);

        BlockMatrix hessian = hessian_of(step, Curvature::exact);
        add_solid_hessian(step.model, step.position, step.start, 1 / step.dt, Curvature::exact, hessian);
        const Field direction = Random(5).shaken(Field(step.start.size()), 1),
                    image = product(hessian, direction);
        EXPECT_LT(distance(image, differenced_along(gradient, step.position, direction)),
                  1e-7 * length(image));
      },
      {2, 2}, rubber_kinds());
}

TEST(FilmSweep, AgreesWithTheScalarKernelAndAtAnyNumberOfThreads) {
  for_each_film_step(
      [](const FilmStep& step) {
        for (const std::vector<double>& sizes : {std::vector<double>(), std::vector{1.5, 1.0, 0.5}}) {
          const Field expected = step.swept(2, sizes, InstructionSet::scalar);
          const double motion = distance(expected, step.position);
          EXPECT_GT(motion, 0.05 * cell);
          for (const InstructionSet set : supported_instruction_sets()) {
            EXPECT_LT(distance(step.swept(2, sizes, set), expected), 1e-10 * motion) << name_of(set);
            if (!sizes.empty()) continue;  // a tie between two sizes is broken by rounding
            EXPECT_LT(distance(step.swept<float>(2, sizes, set), expected), 1e-3 * motion) << name_of(set);
          }
        }
      },
      {9, 7});

  FilmStep step(mixed_model(membrane_kinds().back().film, {50, 40}), 0.02);
  step.position = Random().shaken(step.start, 0.1 * cell);
  const auto with_threads = [&](int threads) {
    Field result;
    ThreadPool(threads).run(
        [&] { result = product(hessian_of(step, Curvature::exact), swept_gradient(step, step.swept(3))); });
    return result;
  };
  EXPECT_EQ(with_threads(1), with_threads(5));
}

TEST(FilmSweep, LowersThePotentialUntilTheForcesBalance) {
  for_each_film_step([](FilmStep& step) {
    const double first = length(swept_gradient(step, step.position));
    for (int sweep = 0; sweep < 6; ++sweep) {
      const double before = step.energy(step.position);
      step.position = step.swept(1);
      EXPECT_LT(step.energy(step.position), before);
    }
    EXPECT_LT(length(swept_gradient(step, step.swept(6000))), 1e-8 * first);
  });
}

TEST(FilmSweep, IsSafeOnAThinSlackFilmWithAHeavyLoad) {
  for (const bool capped : {false, true}) {
    for (const double dt : {1.0 / 60, 1e6}) {
      FilmMaterial film = polyethylene;
      if (capped) film.limiter = Limiter{.cap = 0.037};
      FilmStep step(membrane(make_sheet({0.04, 0.08}, {8, 16}), film), dt);
      for (Index i = 0; i < step.model.vertex_count(); i += 17) {
        step.inertia.free[i + 16] = {};
        step.inertia.force[i] = 0.5 / 9 * Vec3{3, -9, -3};
        step.inertia.stiffness[i] = 0.5 / 9 / (dt * dt);
      }
      for (Vec3& point : step.position) point = {0.9 * point.x, 0.008 + 0.9 * point.y, 0};
      EXPECT_LT(step.energy(step.swept<float>(200)), step.energy(step.position));
      for (int sweep = 0; sweep < 100; ++sweep) {
        const double before = step.energy(step.position);
        step.position = step.swept(1);
        ASSERT_LT(step.energy(step.position), before) << capped << ", dt " << dt << ", sweep " << sweep;
      }
    }
  }
}

}  // namespace
}  // namespace lissom::testing
