#include "lissom/sim/integrator.hpp"

#include "lissom/sim/rigid_loading.hpp"

namespace lissom {

void Integrator::begin(const State& start, const Loading& loading, Potential& potential,
                       bool is_solved_once) const {
  const Model& model = potential.model();
  InertiaTerm& term = potential.inertia;
  term.per_mass = inertia * inertia;
  parallel_for(model.rest.size(), light_grain, [&](std::size_t i) {
    term.stiffness[i] = model.mass[i] * inertia * inertia;
    term.target[i] = start.position[i] + coasting * start.velocity[i];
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
  stiffen_rigids(loading, potential);
  potential.begin_step(start, loading, rate, is_solved_once);
}

void Integrator::finish(const Field& position, State& state) const {
  std::vector<Field>& accelerations = state.accelerations;
  if (accelerations.size() < remembered_steps) accelerations.emplace_back(position.size());
  std::rotate(accelerations.begin(), accelerations.end() - 1, accelerations.end());
  parallel_for(position.size(), light_grain, [&](std::size_t i) {
    const Vec3 velocity = rate * (position[i] - state.position[i]);
    accelerations[0][i] = rate > 0 ? rate * (velocity - state.velocity[i]) : position[i] - state.position[i];
    state.velocity[i] = velocity;
    state.position[i] = position[i];
  });
}

}  // namespace lissom
