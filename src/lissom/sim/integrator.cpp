#include "lissom/sim/integrator.hpp"

#include <numbers>

#include "lissom/math/field_algebra.hpp"
#include "lissom/sim/rigid_loading.hpp"

namespace lissom {
namespace {

// (x0, v0).
LISSOM_INLINE std::array<Vec3, 2> origin_of(const Integrator& stage, const State& start, const State& before,
                                            std::size_t i) {
  const Vec3 &position = start.position[i], &velocity = start.velocity[i];
  if (stage.lead != 0)
    return {position + stage.lead * velocity, velocity + stage.lead * start.accelerations[0][i]};
  if (stage.beyond == 0) return {position, velocity};
  return {position + stage.beyond * (position - before.position[i]),
          velocity + stage.beyond * (velocity - before.velocity[i])};
}

}  // namespace

std::vector<Integrator> stages_of(Scheme scheme, double h) {
  if (scheme == Scheme::euler) return {Integrator::euler(h)};
  constexpr double root = std::numbers::sqrt2;
  const double a = (1 - 1 / root) * h;
  if (scheme == Scheme::sdirk2) return {{1 / a, a, a, 0, 0, h - a}, {1 / a, a, h - a, 0, root, a}};
  return {{1 / a, a, 2 * a, a, 0, (h - a) / 2}, {1 / a, a, h - 2 * a, 0, (root - 1) / 2, a}};
}

void Integrator::begin(const State& start, const State& before, const Loading& loading, Potential& potential,
                       bool is_solved_once) const {
  const Model& model = potential.model();
  InertiaTerm& term = potential.inertia;
  term.per_mass = inertia * inertia;
  term.lead = lead;
  term.beyond = beyond;
  term.keeps_ringing = keeps_ringing;
  parallel_for(model.rest.size(), light_grain, [&](std::size_t i) {
    term.stiffness[i] = model.mass[i] * inertia * inertia;
    const auto [position, velocity] = origin_of(*this, start, before, i);
    term.target[i] = position + coasting * velocity;
    term.force[i] = model.mass[i] * loading.gravity;
    term.free[i] = {1, 1, 1};
  });
  for (std::size_t i = 0; i < model.point_loads.size(); ++i) {
    const PointLoad& load = model.point_loads[i];
    for (std::size_t k = 0; k < load.vertices.size(); ++k) {
      const double mass = load.shares[k] * loading.masses[i];
      term.stiffness[load.vertices[k]] += mass * inertia * inertia;
      term.force[load.vertices[k]] += mass * loading.gravity + load.shares[k] * loading.forces[i];
    }
  }
  for (const Carrier& carrier : model.carriers) carrier.gather(term.stiffness);
  hold_axes(model, loading, term.free);
  stiffen_rigids(start, loading, potential);
  potential.begin_step(start, loading, span > 0 ? 1 / span : 0, is_solved_once);
}

void Integrator::finish(const Field& position, const State& before, State& state) const {
  std::vector<Field>& accelerations = state.accelerations;
  if (accelerations.size() < remembered_steps) accelerations.emplace_back(position.size());
  Field& newest = accelerations.back();
  const double rate = span > 0 ? inertia : 0;
  parallel_for(position.size(), light_grain, [&](std::size_t i) {
    const auto [from, first_velocity] = origin_of(*this, state, before, i);
    state.velocity[i] = rate * (position[i] - from);
    newest[i] = rate > 0 ? rate * (state.velocity[i] - first_velocity) : position[i] - from;
    state.position[i] = position[i];
  });
  std::rotate(accelerations.begin(), accelerations.end() - 1, accelerations.end());
}

MotionCotangents Integrator::reverse_finish(MotionCotangents& by_end) const {
  MotionCotangents by_origin{Field(by_end.position.size()), Field(by_end.position.size())};
  if (span == 0) return by_origin;
  add_scaled(inertia, by_end.acceleration, by_end.velocity);
  add_scaled(-inertia, by_end.acceleration, by_origin.velocity);
  add_scaled(inertia, by_end.velocity, by_end.position);
  add_scaled(-inertia, by_end.velocity, by_origin.position);
  return by_origin;
}

void Integrator::reverse_begin(const MotionCotangents& by_origin, const Field& by_target,
                               MotionCotangents& by_start, MotionCotangents& by_before) const {
  parallel_for(by_target.size(), light_grain, [&](std::size_t i) {
    const Vec3 position = by_origin.position[i] + by_target[i],
               velocity = by_origin.velocity[i] + coasting * by_target[i];
    by_start.position[i] += (1 + beyond) * position;
    by_start.velocity[i] += (1 + beyond) * velocity + lead * position;
    by_start.acceleration[i] += lead * velocity;
    by_before.position[i] -= beyond * position;
    by_before.velocity[i] -= beyond * velocity;
  });
}

}  // namespace lissom
