#include <fmt/format.h>

#include "lissom/base/error.hpp"
#include "lissom/energy/term.hpp"
#include "lissom/math/disjoint_sets.hpp"
#include "lissom/model/loading.hpp"
#include "lissom/sim/simulation.hpp"

namespace lissom {
namespace {

// For each part, and last for the colliders, a number that those share which batches join.
std::vector<Index> joined_groups(const Model& model, const Topology& topology) {
  const Index colliders = topology.parts.size();
  DisjointSets sets(colliders + 1);
  for (const Batch& batch : model.batches) {
    for (std::size_t i = 0; batch.kind->joins && i < batch.element_count(); ++i)
      sets.join(topology.part_of[batch.element(i)[0]],
                batch.collider ? colliders : topology.part_of[batch.element(i)[1]]);
  }
  std::vector<Index> group_of;
  sets.label(group_of);
  return group_of;
}

// In statics, a part must be held along each axis on which its loads do not cancel.
void check_held(const Model& model, const Topology& topology, const Loading& loading, double time) {
  struct Part {
    Vec3 net, held;
    double loads = 0;

    void operator+=(const Part& other) { *this = {net + other.net, held + other.held, loads + other.loads}; }
  };
  std::vector<Part> parts(topology.parts.size());
  const auto add = [&](Index vertex, const Vec3& force) {
    parts[topology.part_of[vertex]].net += force;
    parts[topology.part_of[vertex]].loads += norm(force);
  };
  const State start = initial_state(model);
  const InertiaTerm inertia;
  const std::vector<double> rigidity(model.rigids.size(), 1.0);
  Field gradient(model.rest.size());
  for (const Batch& batch : model.batches) {
    if (batch.is_grounded()) parts[topology.part_of[batch.vertices[0]]].held = {1, 1, 1};
    if (!loading.acts[batch.index] || batch.kind->joins || batch.kind->articulates) continue;
    const std::unique_ptr<Term> term = batch.kind->make(model, topology, batch);
    term->begin_step({start, loading, inertia, rigidity, 0});
    if (term->is_idle) continue;
    if (EnergySums ignored; term->role == Term::Role::load) term->evaluate(start.position, gradient, ignored);
    for (const Constraint& constraint : term->constraints()) {
      for (int i = 0; i < constraint.count; ++i)
        parts[topology.part_of[constraint.vertices[i]]].held += times(constraint.normal, constraint.normal);
    }
    // A part may hang from a stiffness that resists its translation; whether it does is found by solving.
    for (const RankOne& one : term->rank_ones()) {
      const auto sums = topology.sum_by_part<Part>([&](Index vertex, Part& sum) {
        sum += {one.direction[vertex], {}, norm(one.direction[vertex])};
      });
      for (std::size_t i = 0; i < parts.size(); ++i) {
        if (norm(sums[i].net) > 1e-6 * sums[i].loads) parts[i].held = {1, 1, 1};
      }
    }
  }
  for (Index vertex = 0; vertex < model.vertex_count(); ++vertex) {
    add(vertex, model.mass[vertex] * loading.gravity - gradient[vertex]);
  }
  for (std::size_t i = 0; i < model.point_loads.size(); ++i) {
    const PointLoad& load = model.point_loads[i];
    const Vec3 total = loading.forces[i] + loading.masses[i] * loading.gravity;
    for (std::size_t k = 0; k < load.vertices.size(); ++k) add(load.vertices[k], load.shares[k] * total);
  }
  for (std::size_t i = 0; i < model.fixtures.size(); ++i) {
    for (int axis = 0; axis < 3; ++axis) {
      if (!loading.fixtures[i].holds || !model.fixtures[i].components[axis]) continue;
      for (const Index vertex : model.fixtures[i].vertices) parts[topology.part_of[vertex]].held[axis] = 1;
    }
  }

  const std::vector<Index> group_of = joined_groups(model, topology);
  std::vector<Part> groups(group_of.size());
  groups[group_of.back()].held = {1, 1, 1};
  for (std::size_t i = 0; i < parts.size(); ++i) groups[group_of[i]] += parts[i];

  // Contact may hold a part, if anything else is held; whether it does is found by solving.
  Vec3 supported;
  for (const Part& part : parts) supported += part.held;
  if (!model.contact.colliders.empty()) supported = {1, 1, 1};
  if (!model.contact.enabled) supported = {};

  for (Index index = 0; index < topology.parts.size(); ++index) {
    const Part& part = groups[group_of[index]];
    for (int axis = 0; axis < 3; ++axis) {
      if (part.held[axis] + supported[axis] != 0 || std::abs(part.net[axis]) <= 1e-6 * part.loads) continue;
      const std::span<const Index> vertices = topology.parts[index];
      const Body& body = model.body_of(vertices[0]);
      const Vec3& place = model.rest[vertices[0]];
      const std::string what = Index(vertices.size()) >= body.vertices.size()
                                   ? fmt::format("body '{}'", body.name)
                                   : fmt::format("the loose piece of body '{}' at ({:g}, {:g}, {:g})",
                                                 body.name, place.x, place.y, place.z);
      throw InputError(
          fmt::format("simulation.static: nothing holds {} along {} at t = {:g}, where its loads sum to "
                      "{:g}, so it has no "
                      "equilibrium; hold it with a dirichlet entry, or run without static",
                      what, "xyz"[axis], time, part.net[axis]));
    }
  }
}

// A collider's points move on straight lines within a step, which a large turn would collapse.
void check_turns(const Model& model, double time, double dt) {
  constexpr double most_degrees = 90;
  for (const Collider& collider : model.contact.colliders) {
    const double degrees = collider.motion ? collider.motion->degrees_between(time, time + dt) : 0;
    if (degrees <= most_degrees * (1 + 1e-9)) continue;
    throw InputError(
        fmt::format("{}: collider '{}' turns by {:.4g} degrees in the step to t = {:g}, and a step can "
                    "follow at most {:g}; lower solver.dt (now {:g}), or check the motion's units",
                    collider.origin, collider.name, degrees, time + dt, most_degrees, dt));
  }
}

void check_limiters(const Model& model) {
  for (const Body& body : model.bodies) {
    if (!body.film.limiter || body.film.limiter->kind != Limiter::Kind::projection) continue;
    throw InputError(fmt::format(
        "simulation.static: body '{}' has limiter.kind 'projection', which acts through inertia and so "
        "has no equilibrium; use limiter.kind 'stress', or run without static",
        body.name));
  }
}

}  // namespace

void check_solvable(const Model& model, const SolverOptions& options, int steps) {
  if (options.is_static) check_limiters(model);
  std::optional<Topology> topology;
  if (options.is_static) topology.emplace(model);
  Field travel(model.fixtures.size());
  double time = 0;
  // An expression that fails later than this still ends the run cleanly.
  constexpr int most_steps = 1'000'000;
  for (int step = 0; step < std::min(steps, most_steps); ++step, time += options.dt) {
    Loading loading;
    try {
      loading = loading_after(model, time, travel, options.dt);
      if (topology) check_held(model, *topology, loading, time + options.dt);
    } catch (const RunError& error) {
      throw InputError(error.what());
    }
    for (std::size_t i = 0; i < travel.size(); ++i) travel[i] = loading.fixtures[i].travel;
    if (!options.is_static) check_turns(model, time, options.dt);
  }
}

}  // namespace lissom
