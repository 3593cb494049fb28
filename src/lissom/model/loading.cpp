#include "lissom/model/loading.hpp"

#include <fmt/format.h>

#include <numbers>

#include "lissom/base/error.hpp"

namespace lissom {
namespace {

double value_at(const Expression& expression, double time, const std::string& origin) {
  const double value = expression(time);
  if (std::isfinite(value)) return value;
  throw RunError(fmt::format("{}: '{}' is {} at t = {:g}; it must be a finite number at every step", origin,
                             expression.text(), value, time));
}

FixturePose pose_after(const Fixture& fixture, double time, const Vec3& travel, double dt, bool is_central) {
  FixturePose pose;
  for (int axis = 0; axis < 3; ++axis) {
    const std::optional<Expression>& component = fixture.components[axis];
    if (!component) continue;
    const double middle = time + dt / 2, kept = fixture.kept_for[axis];
    const double sampled = kept > 0 ? kept * std::floor(middle / kept) : is_central ? middle : time;
    pose.travel[axis] = fixture.is_velocity
                            ? travel[axis] + dt * value_at(*component, sampled, fixture.origin)
                            : value_at(*component, time + dt, fixture.origin);
  }
  if (fixture.rotation) pose.degrees = value_at(fixture.rotation->degrees, time + dt, fixture.origin);
  return pose;
}

double formula_at(const Batch& batch, std::size_t i, double time) {
  const double value = value_at(batch.formulas[i], time, batch.origin);
  const auto& [key, why_not_negative, nature] = batch.kind->formulas[i];
  if (value >= 0 || why_not_negative.empty()) return value;
  throw RunError(fmt::format("{}: {} '{}' is {:g} at t = {:g}; {}, so it must not be negative", batch.origin,
                             key, batch.formulas[i].text(), value, time, why_not_negative));
}

Loading loading_from(const Model& model, double time, const Field& travel, double dt, double step_end,
                     double step, bool is_central) {
  const double end = time + dt;
  const auto acts = [&](double until) { return still_acts(until, step_end, step); };
  Loading loading = unloaded(model);
  loading.gravity = model.gravity;
  loading.time = end;
  for (std::size_t i = 0; i < model.fixtures.size(); ++i) {
    const Fixture& fixture = model.fixtures[i];
    loading.fixtures[i] = acts(fixture.until) ? pose_after(fixture, time, travel[i], dt, is_central)
                                              : FixturePose{false, travel[i]};
  }
  for (std::size_t i = 0; i < model.point_loads.size(); ++i) {
    const PointLoad& load = model.point_loads[i];
    if (!acts(load.until)) continue;
    loading.masses[i] = load.mass;
    for (int axis = 0; axis < 3; ++axis)
      loading.forces[i][axis] = value_at(load.force[axis], end, load.origin);
  }
  for (const Batch& batch : model.batches) {
    loading.acts[batch.index] = acts(batch.until);
    for (std::size_t i = 0; i < batch.formulas.size() && acts(batch.until); ++i)
      loading.formulas[batch.first_formula + i] = formula_at(batch, i, end);
  }
  for (const Collider& collider : model.contact.colliders) {
    if (!collider.motion) continue;
    for (const Expression& component : collider.motion->translate) value_at(component, end, collider.origin);
    if (collider.motion->rotation) value_at(collider.motion->rotation->degrees, end, collider.origin);
  }
  return loading;
}

}  // namespace

Loading unloaded(const Model& model) {
  return {.fixtures = std::vector<FixturePose>(model.fixtures.size()),
          .masses = std::vector(model.point_loads.size(), 0.0),
          .forces = Field(model.point_loads.size()),
          .formulas = std::vector(model.counts.formulas, 0.0),
          .acts = std::vector(model.batches.size(), false)};
}

Loading loading_after(const Model& model, double time, const Field& travel, double dt) {
  return loading_from(model, time, travel, dt, time + dt, dt, false);
}

Loading loading_within(const Model& model, const SolverOptions& options, double step_end, double time,
                       const Field& travel, double span) {
  return loading_from(model, time, travel, span, step_end, options.dt,
                      !options.is_static && options.integrator != Integration::euler);
}

Loading loading_of(const Model& model, const State& state, double dt) {
  return state.step > 0 ? loading_from(model, state.time, state.travel, 0, state.time, dt, false)
                        : unloaded(model);
}

Loading blend(const Loading& from, const Loading& to, LoadShares shares) {
  Loading result = to;
  const auto mix_by = [](double share) {
    return [share](const auto& start, auto& end) { end = end + (1 - share) * (start - end); };
  };
  const auto weigh = mix_by(shares.weight), mix = mix_by(shares.timed);
  weigh(from.gravity, result.gravity);
  for (std::size_t i = 0; i < to.fixtures.size(); ++i) {
    mix(from.fixtures[i].travel, result.fixtures[i].travel);
    mix(from.fixtures[i].degrees, result.fixtures[i].degrees);
  }
  for (std::size_t i = 0; i < to.masses.size(); ++i) {
    weigh(from.masses[i], result.masses[i]);
    mix(from.forces[i], result.forces[i]);
  }
  for (std::size_t i = 0; i < to.formulas.size(); ++i) mix(from.formulas[i], result.formulas[i]);
  mix(from.time, result.time);
  return result;
}

Placement::Placement(const Fixture& fixture, const FixturePose& pose) : travel_(pose.travel) {
  if (!fixture.rotation) return;
  turn_ = lissom::rotation(fixture.rotation->axis, pose.degrees * std::numbers::pi / 180) - Mat3::identity();
  center_ = fixture.rotation->center;
}

void hold_axes(const Model& model, const Loading& loading, Field& free) {
  for (std::size_t i = 0; i < model.fixtures.size(); ++i) {
    if (loading.fixtures[i].holds) model.fixtures[i].hold(free);
  }
}

void place_fixtures(const Model& model, const Loading& loading, Field& position) {
  for (std::size_t i = 0; i < model.fixtures.size(); ++i) {
    if (!loading.fixtures[i].holds) continue;
    const Fixture& fixture = model.fixtures[i];
    const Placement place(fixture, loading.fixtures[i]);
    for (int axis = 0; axis < 3; ++axis) {
      if (!fixture.components[axis]) continue;
      for (const Index vertex : fixture.held()) position[vertex][axis] = place(model.rest[vertex])[axis];
    }
  }
}

}  // namespace lissom
