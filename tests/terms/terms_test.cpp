// Every term is held to finite differences, on the scene `sample.yaml` of its folder.
#include <fstream>

#include "adjoint/losses.hpp"
#include "lissom/contact/contact.hpp"
#include "lissom/terms/element_term.hpp"
#include "source.hpp"
#include "support/dense.hpp"

namespace lissom::testing {
namespace {

const std::filesystem::path folders = LISSOM_SOURCE "/src/lissom/terms";

std::vector<std::string> folder_names() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folders)) {
    if (entry.is_directory()) names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

// A summand of a potential: one term, or the sweep with the terms that it overrides.
struct Summand {
  Potential& potential;
  std::vector<Term*> terms;

  bool is_swept() const { return terms[0]->role == Term::Role::swept; }

  double evaluate(const Field& position, Field& gradient) const {
    gradient.assign(position.size(), {});
    EnergySums sums;
    if (is_swept()) {
      potential.sweep().load(position);
      return potential.sweep().evaluate(gradient).total;
    }
    terms[0]->evaluate(position, gradient, sums);
    if (StepFilter* filter = terms[0]->filter()) sums.total += filter->evaluate(position, gradient);
    return sums.total;
  }

  // direction . Hessian x direction
  double curvature_along(const Field& position, const Field& direction, Curvature curvature) const {
    Lists pattern = potential.topology().neighbours;
    for (Term* term : terms) term->set_bandwidth(Bandwidth::full, pattern);
    BlockMatrix hessian(pattern);
    double sum = 0;
    for (Term* term : terms) {
      term->add_hessian(position, curvature, hessian);
      for (const RankOne& one : term->rank_ones())
        sum += one.stiffness * std::pow(dot_product(one.direction, direction), 2);
      for (const Constraint& constraint : term->constraints()) {
        const Vec3 offset = constraint.offset_at(direction) + constraint.origin;
        sum += dot(offset, constraint.respond(constraint.offset_at(position)).hessian * offset);
      }
    }
    for (std::size_t i = 0; i < direction.size() && is_swept(); ++i)
      sum += potential.inertia.stiffness[i] * squared_norm(direction[i]);
    return sum + dot_product(product(hessian, direction), direction);
  }
};

void expect_derivatives(const Summand& summand, const Field& position) {
  const double step = 1e-7 * norm(bounds_of(position).size());
  for (unsigned seed = 0; seed < 4; ++seed) {
    const Field direction = Random(seed).shaken(Field(position.size()), 1);
    Field gradient, there, rate(position.size());
    summand.evaluate(position, gradient);
    double slope = 0;
    // Of the fourth order, since a servo's force changes within a few steps.
    for (const auto& [steps, weight] : {std::pair(1, 8.0), {-1, -8.0}, {2, -1.0}, {-2, 1.0}}) {
      slope += weight / (12 * step) * summand.evaluate(moved(position, steps * step, direction), there);
      add_scaled(weight / (12 * step), there, rate);
    }
    EXPECT_NEAR(slope, dot_product(gradient, direction), 1e-5 * (length(gradient) + step * length(rate)));
    if (summand.terms[0]->filter() != nullptr) continue;  // its constraints leave out how normals turn
    EXPECT_NEAR(dot_product(rate, direction), summand.curvature_along(position, direction, Curvature::exact),
                1e-6 * length(rate));
    EXPECT_GE(summand.curvature_along(position, direction, Curvature::positive), 0);
  }
}

// What the adjoint differentiates must be what the solver has balanced, with its overrides.
void expect_recorded_forces(const Summand& summand, const SolveView& view) {
  TapedStep step;
  step.begin(view);
  for (Term* term : summand.terms) {
    term->linearise(step);
    if (step.empty()) return;  // it has products of its own
  }
  Field gradient;
  summand.evaluate(view.position, gradient);
  const InertiaTerm& inertia = summand.potential.inertia;
  for (std::size_t i = 0; i < gradient.size() && summand.is_swept(); ++i)
    gradient[i] -= inertia.stiffness[i] * (view.position[i] - inertia.target[i]) - inertia.force[i];
  EXPECT_LE(distance(step.gradient(), gradient), 1e-7 * length(gradient));
}

// In the scene's last step.
void expect_derivatives(Scene scene) {
  scene.solver.integrator = Integration::euler;
  const Model& model = scene.model;
  Simulation simulation(model, scene.solver);
  for (int step = 1; step < scene.run.steps; ++step) simulation.step();
  const State start = simulation.state();
  simulation.step();
  const Topology topology(model);
  Potential potential(model, topology);
  const Integrator integrator = Integrator::euler(scene.solver.dt);
  const Loading loading = loading_after(model, start.time, start.travel, scene.solver.dt);
  integrator.begin(start, start, loading, potential);
  std::vector<Summand> summands;
  for (const auto& term : potential.terms()) {
    if (summands.empty() || term->role != Term::Role::swept) summands.push_back({potential});
    summands.back().terms.push_back(term.get());
  }
  const auto check_at = [&](Iterate iterate, const auto& check) {
    if (Contact* contact = contact_of(potential.filter()))
      contact->send_colliders(loading.time, loading.time);
    potential.evaluate(iterate);
    potential.update_lagged(iterate);
    for (const Summand& summand : summands) {
      SCOPED_TRACE(fmt::format("summand {}", &summand - summands.data()));
      check(summand, iterate.position);
    }
  };
  // A little off the solution, since laws have kinks where a strain or a slip is zero.
  check_at({Random().shaken(simulation.state().position, 3e-6 * norm(bounds_of(model.rest).size()))},
           [](const Summand& summand, const Field& position) { expect_derivatives(summand, position); });

  const Constants constants(model, potential.terms());
  Cotangents cotangents{.model = model, .constants = constants};
  Schedule schedule(model, loading, start.time), by_schedule = schedule;
  StateCotangents slopes{start.position, start.velocity, start.friction_states, start.history};
  for (const auto& term : potential.terms()) term->replay(simulation.state());
  check_at({simulation.state().position}, [&](const Summand& summand, const Field& position) {
    expect_recorded_forces(summand, {potential, start, position, constants, schedule, ReadOutWeights(model),
                                     slopes, false, cotangents, by_schedule, slopes});
  });
}

class Terms : public AdjointTest, public ::testing::WithParamInterface<std::string> {
 protected:
  static std::string sample_of(const std::string& name) {
    std::ifstream file(folders / name / "sample.yaml");
    EXPECT_TRUE(file) << name << " needs a sample.yaml";
    return {std::istreambuf_iterator<char>(file), {}};
  }
};

TEST_P(Terms, HaveTheDerivativesOfTheirEnergy) { expect_derivatives(varied(sample_of(GetParam()))); }

TEST_P(Terms, HaveTheGradientsOfWholeRuns) {
  expect_differences(sample_of(GetParam()), {.position = 1e3, .velocity = 10, .force = 0.01}, 1e-3, 1e-4);
}

INSTANTIATE_TEST_SUITE_P(Folders, Terms, ::testing::ValuesIn(folder_names()),
                         [](const auto& one) { return one.param; });

TEST_F(Terms, OfEveryKindAreInASample) {
  std::vector<const TermKind*> missing = term_kinds();
  for (const std::string& name : folder_names()) {
    const Scene scene = varied(sample_of(name));
    for (const Batch& batch : scene.model.batches)
      std::erase_if(missing, [&](const TermKind* kind) { return kind->list == batch.kind->list; });
  }
  for (const TermKind* kind : missing) ADD_FAILURE() << "no sample.yaml has " << kind->list;
}

// An element with an energy needs nothing but this.
struct Spring {
  static constexpr int nodes = 2, parameters = 2;
  static constexpr bool is_load = false;

  template <class S>
  static S energy(const Nodes<S, nodes>& x, const std::array<S, parameters>& p) {
    using std::sqrt;
    const auto& [stiffness, rest_length] = p;
    const S stretch = sqrt(squared_norm(x[1] - x[0])) - rest_length;
    return stiffness * stretch * stretch / S(2);
  }
};

class Springs : public AdjointTest {
 protected:
  static constexpr double stiffness = 400, length = 0.5, weight = 1000 * 1e-3 * 9.81;

  // A cube that hangs by its four top corners from those of a held one.
  Scene hanging(double k, double rest_length, const Texts& changes = {}) const {
    static const TermKind kind{
        .nodes = 2,
        .formulas = {{"stiffness"}},
        .loads = [](const Batch&, std::span<const double>) { return TermKind::Loads(); },
        .make = ElementTerm<Spring>::make};
    Scene scene = load(R"(bodies:
  - {name: weight, order: 1, mesh: &box {box: {size: [0.1, 0.1, 0.1], cells: [1, 1, 1]}}, material: &m {young: 1e7, poisson: 0.3, density: 1000}}
  - {name: hook, order: 1, mesh: *box, material: *m, translate: [0, 0, 0.5]}
selectors: {hook: {body: hook}, top: {body: weight, side: +z}}
dirichlet: [{selector: hook}, {selector: top, components: [0, 0, null]}]
solver: {dt: 0.02, tolerance: 1e-9}
simulation: {steps: 5})",
                       changes);
    Batch batch{.kind = &kind, .formulas = {k}, .constants = std::vector(4, rest_length)};
    for (const Index vertex : scene.selections[1].vertices)
      batch.vertices.insert(batch.vertices.end(), {vertex, vertex + 8});
    scene.model.add(std::move(batch));
    return scene;
  }
};

TEST_F(Springs, CarryAWeightAsHookeSays) {
  for (const char* method : {"auto", "newton"}) {
    const Scene scene =
        hanging(stiffness, length, {"solver.dt=100", fmt::format("solver.method={}", method)});
    Simulation simulation(scene.model, scene.solver);
    for (int step = 0; step < scene.run.steps; ++step) EXPECT_TRUE(simulation.step().converged);
    const Index top = scene.selections[1].vertices[0];
    EXPECT_NEAR((scene.model.rest[top].z - simulation.state().position[top].z) / (weight / (4 * stiffness)),
                1, 1e-3);
  }
}

TEST_F(Springs, HaveDerivativesAndGradientsFromTheirEnergyAlone) {
  for (const double rest_length : {0.9 * length, 1.1 * length}) {
    const Scene scene = hanging(stiffness, rest_length);
    expect_derivatives(scene);
    const Weights weights{.position = 1, .force = 1e-3};
    for (const auto& [k, l] : {std::pair(1e-4, 0.0), {0.0, 1e-5}}) {
      const Scene minus = hanging(stiffness * (1 - k), rest_length * (1 - l)),
                  plus = hanging(stiffness * (1 + k), rest_length * (1 + l));
      EXPECT_NEAR(sensitivity_of(scene, weights).change(minus.model, plus.model) /
                      (loss_of(plus, weights) - loss_of(minus, weights)),
                  1, 1e-4);
    }
  }
}

}  // namespace
}  // namespace lissom::testing
