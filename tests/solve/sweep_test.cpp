#include <gtest/gtest.h>

#include "lissom/sim/read_outs.hpp"
#include "lissom/sim/simulation.hpp"
#include "lissom/solve/potential.hpp"
#include "support/energies.hpp"
#include "support/models.hpp"

namespace lissom::testing {
namespace {

constexpr double dt = 0.02;
constexpr double mild = 0.1, tangled = 0.9;  // how far vertices are shaken, in cells
const std::vector<double> nine_sizes{1, 0.875, 0.75, 0.625, 0.5, 0.375, 0.25, 0.125, 0};

/// A step of a shaken block under random loads, with some axes held.
struct Problem {
  Problem(const Mixture& mixture, double shake, const std::array<Index, 3>& cells = {4, 3, 2})
      : model(solid(rough_block(cells), mixture.materials)), topology(model) {
    start = random.shaken(model.rest, mild * cell);
    position = random.shaken(model.rest, shake * cell);
    inertia.target = random.shaken(start, mild * cell);
    inertia.force = random.shaken(Field(start.size()), 50);
    for (Index i = 0; i < model.vertex_count(); ++i) {
      inertia.stiffness.push_back(model.mass[i] / (dt * dt));
      inertia.free.push_back({double(i % 4 != 0), double(i % 6 != 0), double(i % 9 != 0)});
    }
  }

  /// The potential, from the whole-mesh energies.
  double energy(const Field& at) const {
    double work = 0;
    for (std::size_t i = 0; i < at.size(); ++i) work += dot(inertia.force[i], at[i] - inertia.target[i]);
    return variational_energy(model, at, inertia.target, start, dt) - work;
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

  Random random;
  Model model;
  Topology topology;
  InertiaTerm inertia;
  Field start, position;
};

template <class Check>
void for_each_problem(const Check& check, const std::array<Index, 3>& cells = {4, 3, 2}) {
  for (const Mixture& mixture : mixtures()) {
    for (const double shake : {mild, tangled}) {
      SCOPED_TRACE(::testing::Message() << mixture.name << ", shaken by " << shake);
      Problem problem(mixture, shake, cells);
      ASSERT_EQ(inverted_tets(problem.model, problem.position).empty(), shake == mild);
      check(problem);
    }
  }
}

TEST(Sweep, HasTheEnergyAndTheGradientOfTheWholeMesh) {
  for_each_problem([](const Problem& problem) {
    const Field expected =
        differenced_gradient([&](const Field& at) { return problem.energy(at); }, problem.position);
    for (const InstructionSet set : supported_instruction_sets()) {
      SCOPED_TRACE(name_of(set));
      Sweep<double> sweep(problem.model, problem.topology, set);
      sweep.begin_step(problem.inertia, problem.start, 1 / dt);
      sweep.load(problem.position);
      Field gradient;
      const EnergySums sums = sweep.evaluate(gradient);
      EXPECT_NEAR(sums.total / problem.energy(problem.position), 1, 1e-12);
      EXPECT_NEAR(sums.elastic / elastic_energy(problem.model, problem.position), 1, 1e-12);
      EXPECT_EQ(sums.inverted_corners, 4 * inverted_tets(problem.model, problem.position).size());
      EXPECT_LT(distance(gradient, expected), 1e-7 * length(expected));
    }
  });
}

TEST(Sweep, ReachesTheSameBalanceOnKeptHessians) {
  for (const Mixture& mixture : mixtures()) {
    SCOPED_TRACE(mixture.name);
    Problem problem(mixture, mild);
    problem.position = problem.swept(10);
    const Field few = problem.swept(3), balance = problem.swept(2000);
    for (const InstructionSet set : supported_instruction_sets()) {
      Sweep<double> sweep(problem.model, problem.topology, set);
      sweep.begin_step(problem.inertia, problem.start, 1 / dt);
      sweep.keep_hessians(true);
      const auto swept = [&](int sweeps) {
        Field result = problem.position;
        sweep.load(result);
        for (int i = 0; i < sweeps; ++i) sweep.relax();
        sweep.store(problem.inertia.free, result);
        return result;
      };
      const Field first = swept(3);
      EXPECT_LT(distance(first, few), 0.05 * distance(few, problem.position));
      EXPECT_LT(distance(swept(2000), balance), 1e-4 * distance(balance, problem.position));
      EXPECT_EQ(swept(3), first) << "a load must drop them";
    }
  }
}

TEST(Potential, HasTheDerivativesOfItsEnergyOnTheFreeAxes) {
  for_each_problem([](Problem& problem) {
    press(problem.model, problem.model.faces, 3e4);
    const State start{.position = problem.start};
    for (const double inverse_dt : {1 / dt, 0.0}) {
      Potential potential(problem.model, problem.topology);
      potential.inertia = problem.inertia;
      potential.begin_step(start, loading_after(problem.model, 0, {}, dt), inverse_dt);
      const auto evaluated = [&](const Field& at) {
        Iterate iterate{at};
        potential.evaluate(iterate);
        return iterate;
      };
      const auto on_free_axes = [&](Field field) {
        for (std::size_t i = 0; i < field.size(); ++i) field[i] = times(problem.inertia.free[i], field[i]);
        return field;
      };
      const auto energy = [&](const Field& at) { return evaluated(at).energy.total; };
      const auto gradient = [&](const Field& at) { return evaluated(at).gradient; };
      const Field& at = problem.position;
      EXPECT_LT(distance(gradient(at), differenced_gradient(energy, at)), 1e-7 * length(gradient(at)));

      const Field direction = problem.random.shaken(Field(at.size()), 1);
      const Field image = product(potential.hessian(at, Curvature::exact), direction);
      EXPECT_LT(distance(image, on_free_axes(differenced_along(gradient, at, on_free_axes(direction)))),
                1e-8 * length(image));
    }
  });
}

/// The gradient at one vertex, summed tet by tet from the stresses.
Vec3 plain_gradient(const Problem& problem, const Field& at, Index vertex) {
  const Model& model = problem.model;
  const InertiaTerm& inertia = problem.inertia;
  Vec3 gradient = inertia.stiffness[vertex] * (at[vertex] - inertia.target[vertex]) - inertia.force[vertex];
  for (const Index tet : problem.topology.tets_at[vertex]) {
    const Mat3 now = deformation(model, at, tet), before = deformation(model, problem.start, tet);
    const Mat3 rate = (0.5 / dt) * (transposed(now) * now - transposed(before) * before);
    const Material& own = model.material_of(tet);
    const Mat3 stress = elastic_stress(own, now) + 2 * own.damping * now * rate;
    const Mat3 forces = (1.0 / 6) * stress * cofactor(edge_matrix(model.rest, model.tets[tet]));
    const auto corner = int(std::ranges::find(model.tets[tet], vertex) - model.tets[tet].begin());
    gradient += corner == 0 ? -(forces.x + forces.y + forces.z) : forces[corner - 1];
  }
  return gradient;
}

void plain_newton_step(const Problem& problem, Field& at, Index vertex) {
  const Vec3 kept = at[vertex], &free = problem.inertia.free[vertex];
  Mat3 hessian;
  for (int axis = 0; axis < 3; ++axis) {
    for (const double step : {difference_step, -difference_step}) {
      at[vertex][axis] += step;
      hessian[axis] += free[axis] / (2 * step) * times(free, plain_gradient(problem, at, vertex));
      at[vertex] = kept;
    }
    hessian(axis, axis) += 1 - free[axis];
  }
  at[vertex] -= inverse(hessian) * times(free, plain_gradient(problem, at, vertex));
}

TEST(Sweep, IsANewtonStepOfEachVertexInTurn) {
  for_each_problem([](Problem& problem) {
    // From a start at one point all strain grows, so the sweep has no negative viscous curvature to drop.
    problem.start = Field(problem.start.size());
    Field expected = problem.position;
    for (const Index vertex : SweepLayout<double>(problem.model, problem.topology, 1).vertex_in) {
      if (vertex >= 0) plain_newton_step(problem, expected, vertex);
    }
    EXPECT_LT(distance(problem.swept(1, {}, InstructionSet::scalar), expected),
              1e-7 * distance(problem.position, expected));
  });
}

template <class Real>
void expect_sets_to_agree(const Problem& problem, std::span<const double> sizes, double tolerance) {
  const Field expected = problem.swept<Real>(2, sizes, InstructionSet::scalar);
  const double motion = distance(expected, problem.position);
  EXPECT_GT(motion, mild * cell);
  for (const InstructionSet set : supported_instruction_sets()) {
    EXPECT_LT(distance(problem.swept<Real>(2, sizes, set), expected), tolerance * motion)
        << name_of(set) << " with " << sizes.size() << " sizes in " << sizeof(Real) << " bytes";
  }
}

TEST(Sweep, AgreesWithTheScalarKernelInEachInstructionSetAndPrecision) {
  const auto check = [](const Problem& problem) {
    for (const std::vector<double>& sizes : {std::vector<double>(), nine_sizes}) {
      expect_sets_to_agree<double>(problem, sizes, 1e-12);
      expect_sets_to_agree<float>(problem, sizes, 1e-4);
    }
    const Field exact = problem.swept<double>(2);
    EXPECT_LT(distance(problem.swept<float>(2), exact), 1e-4 * distance(exact, problem.position));
  };
  for_each_problem(check, {7, 5, 4});
}

TEST(LineSearch, PicksTheBestSizeOfItsGrid) {
  int shortened = 0;
  for_each_problem([&](Problem& problem) {
    problem.inertia.force = problem.random.shaken(problem.inertia.force, 1e5);  // so that steps overshoot
    for (Index vertex = 0; vertex < problem.model.vertex_count(); vertex += 2) {
      problem.inertia.free = Field(problem.position.size());
      problem.inertia.free[vertex] = {1, 1, 1};
      const Field step = moved(problem.swept(1), -1, problem.position);
      const auto energy = [&](double size) { return problem.energy(moved(problem.position, size, step)); };
      const double best = std::ranges::min(nine_sizes, {}, energy);
      EXPECT_LT(distance(problem.swept(1, nine_sizes), moved(problem.position, best, step)),
                1e-9 * length(step))
          << "vertex " << vertex << ", whose best size is " << best;
      shortened += best < 1;
    }
  });
  EXPECT_GT(shortened, 20);
}

TEST(LineSearch, NeverRaisesThePotential) {
  int raised_without = 0;
  for_each_problem([&](Problem& problem) {
    problem.inertia.force = problem.random.shaken(problem.inertia.force, 1e5);
    for (int sweep = 0; sweep < 8; ++sweep) {
      const double before = problem.energy(problem.position);
      raised_without += problem.energy(problem.swept(1)) > before;
      EXPECT_LE(problem.energy(problem.swept(1, std::array{0.0, 1.0})), before);
      problem.position = problem.swept(1, nine_sizes);
      EXPECT_LT(problem.energy(problem.position), before);
    }
  });
  EXPECT_GT(raised_without, 0);
}

class Chebyshev : public ::testing::Test {
 protected:
  Chebyshev() { clamp_left(model); }

  /// In statics a step starts from the state itself.
  Field solved(Method method, const VbdOptions& vbd = {}) const {
    Simulation simulation(model, {.is_static = true, .method = method, .vbd = vbd});
    simulation.step();
    return simulation.state().position;
  }

  Model model = solid(make_box({0.2, 0.2, 0.2}, {4, 4, 4}), {material(Law::smith, 1e6)});
};

TEST_F(Chebyshev, FollowsItsRecurrence) {
  const double rho = 0.9;
  Simulation plain(model, {.is_static = true, .method = Method::vbd, .vbd = {.sweeps = 1}});
  State state = plain.state();
  Field before_last;
  for (int sweeps = 1; sweeps <= 6; ++sweeps) {
    plain.set_state(state);
    plain.step();
    Field next = plain.state().position;
    if (sweeps > 1) {
      // The weights in closed form: 2 T(k - 1) / (rho T(k)), with Chebyshev's polynomials at 1 / rho.
      const auto polynomial = [&](int degree) { return std::cosh(degree * std::acosh(1 / rho)); };
      const double weight = 2 * polynomial(sweeps - 1) / (rho * polynomial(sweeps));
      next = moved(before_last, weight, moved(next, -1, before_last));
    }
    before_last = std::exchange(state.position, next);
    EXPECT_LT(distance(solved(Method::vbd, {.sweeps = sweeps, .chebyshev_rho = rho}), next),
              1e-9 * distance(next, model.rest));
  }
}

TEST_F(Chebyshev, ConvergesFasterThanPlainSweeps) {
  const Field answer = solved(Method::newton);
  const double plain = distance(solved(Method::vbd, {.sweeps = 100}), answer);
  EXPECT_LT(plain, distance(model.rest, answer));
  EXPECT_LT(distance(solved(Method::vbd, {.sweeps = 100, .chebyshev_rho = 0.95}), answer), plain / 3);
}

}  // namespace
}  // namespace lissom::testing
