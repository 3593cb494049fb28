#include "lissom/sim/jumps.hpp"

namespace lissom {
namespace {

// A change is a jump if this share of the step's largest change falls within that share of its time.
constexpr double least_jump = 0.05, instant = 1e-6;

// By bisection, from the value `first` at the step's start.
bool jumps(const Expression& formula, double first, double time, double dt) {
  if (formula.is_constant()) return formula(time) != first;
  double last = formula(time + dt);
  // The rounding of the value or of the time may be all that a formula changes by.
  const double nearby =
      std::fmax(std::abs(formula(time - dt) - first), std::abs(formula(time + 2 * dt) - last));
  const double rounding = 1e-12 * std::abs(last) + (std::isfinite(nearby) ? instant * nearby : 0);
  double largest = 0;
  for (double length = dt / 2; std::abs(last - first) > least_jump * largest + rounding; length /= 2) {
    largest = std::max(largest, std::abs(last - first));
    if (length < instant * dt) return true;
    const double middle = formula(time + length);
    if (std::abs(middle - first) > std::abs(last - middle)) {
      last = middle;
    } else {
      first = middle, time += length;
    }
  }
  return false;
}

bool jumps_at_once(const Expression& formula, double first, double time, double dt) {
  return std::abs(formula(time + instant * dt) - first) >
         least_jump * std::abs(formula(time + dt) - first) + instant * std::abs(first);
}

}  // namespace

bool has_jumping_motion(const Model& model, const State& state, const Loading& last, double dt) {
  bool has_any = false;
  const auto test = [&](const Expression& formula, std::optional<double> first = {}) {
    has_any = has_any || jumps(formula, first ? *first : formula(state.time), state.time, dt);
  };
  for (std::size_t i = 0; i < model.fixtures.size(); ++i) {
    const Fixture& fixture = model.fixtures[i];
    if (!still_acts(fixture.until, state.time + dt, dt)) continue;
    for (int axis = 0; axis < 3 && !fixture.is_velocity; ++axis) {
      if (const auto& component = fixture.components[axis]) test(*component, state.travel[i][axis]);
    }
    if (fixture.rotation) test(fixture.rotation->degrees, last.fixtures[i].degrees);
  }
  for (const Collider& collider : model.contact.colliders) {
    if (!collider.motion) continue;
    for (const Expression& component : collider.motion->translate) test(component);
    if (collider.motion->rotation) test(collider.motion->rotation->degrees);
  }
  for (const Batch& batch : model.batches) {
    for (std::size_t i = 0; i < batch.formulas.size(); ++i) {
      if (batch.kind->formulas[i].nature == TermKind::Formula::Nature::motion)
        test(batch.formulas[i], batch.formulas_in(last.formulas)[i]);
    }
  }
  return has_any;
}

bool has_jumping_load(const Model& model, const State& state, const Loading& last, double dt) {
  const auto is_let_go = [&](double until) {
    return still_acts(until, state.time, dt) && !still_acts(until, state.time + dt, dt);
  };
  bool has_any = std::ranges::any_of(model.fixtures, is_let_go, &Fixture::until);
  for (std::size_t i = 0; i < model.point_loads.size(); ++i) {
    const PointLoad& load = model.point_loads[i];
    has_any = has_any || is_let_go(load.until);
    for (int axis = 0; axis < 3 && still_acts(load.until, state.time, dt); ++axis)
      has_any = has_any || jumps_at_once(load.force[axis], last.forces[i][axis], state.time, dt);
  }
  for (const Batch& batch : model.batches) {
    has_any = has_any || is_let_go(batch.until);
    for (std::size_t i = 0; i < batch.formulas.size() && last.acts[batch.index]; ++i)
      has_any =
          has_any || jumps_at_once(batch.formulas[i], batch.formulas_in(last.formulas)[i], state.time, dt);
  }
  return has_any;
}

}  // namespace lissom
