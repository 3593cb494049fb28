#include "lissom/sim/loading.hpp"

#include <fmt/format.h>

#include <numbers>

#include "lissom/base/error.hpp"
#include "lissom/energy/pressure.hpp"
#include "lissom/sim/bonding.hpp"
#include "lissom/sim/rigid_loading.hpp"

namespace lissom {
namespace {

double value_at(const Expression& expression, double time, const std::string& origin) {
  const double value = expression(time);
  if (std::isfinite(value)) return value;
  throw RunError(fmt::format("{}: '{}' is {} at t = {:g}; it must be a finite number at every step", origin,
                             expression.text(), value, time));
}

FixturePose pose_after(const Fixture& fixture, double time, const Vec3& travel, double dt) {
  FixturePose pose;
  for (int axis = 0; axis < 3; ++axis) {
    const std::optional<Expression>& component = fixture.components[axis];
    if (!component) continue;
    pose.travel[axis] = fixture.is_velocity ? travel[axis] + dt * value_at(*component, time, fixture.origin)
                                            : value_at(*component, time + dt, fixture.origin);
  }
  if (fixture.turn) pose.degrees = value_at(fixture.turn->degrees, time + dt, fixture.origin);
  return pose;
}

DriveOrder order_at(const Drive& drive, double time) {
  const DriveOrder order{value_at(drive.distance, time, drive.origin),
                         value_at(drive.shift, time, drive.origin),
                         value_at(drive.max_force, time, drive.origin)};
  if (order.max_force >= 0) return order;
  throw RunError(fmt::format(
      "{}: max_force '{}' is {:g} at t = {:g}; it bounds the force either way, so it must not be negative",
      drive.origin, drive.max_force.text(), order.max_force, time));
}

template <class Use>
void for_held_axes(const Model& model, const Loading& loading, const Use& use) {
  for (std::size_t i = 0; i < model.fixtures.size(); ++i) {
    for (int axis = 0; axis < 3; ++axis) {
      if (loading.fixtures[i].holds && model.fixtures[i].components[axis]) use(i, axis);
    }
  }
}

void set_loads(const Loading& loading, const State& state, double inverse_dt, double coasting_time,
               Potential& potential) {
  const Field& start = state.position;
  const Model& model = potential.model();
  Anchors& anchors = potential.anchors;
  parallel_for(start.size(), light_grain, [&](std::size_t i) {
    anchors.stiffness[i] = model.mass[i] * inverse_dt * inverse_dt;
    anchors.target[i] = start[i] + coasting_time * state.velocity[i];
    anchors.force[i] = model.mass[i] * loading.gravity;
    anchors.free[i] = {1, 1, 1};
  });
  for (std::size_t i = 0; i < model.point_loads.size(); ++i) {
    const PointLoad& load = model.point_loads[i];
    for (std::size_t k = 0; k < load.vertices.size(); ++k) {
      const double mass = load.shares[k] * loading.masses[i];
      anchors.stiffness[load.vertices[k]] += mass * inverse_dt * inverse_dt;
      anchors.force[load.vertices[k]] += mass * loading.gravity + load.shares[k] * loading.forces[i];
    }
  }
  for (const Carrier& carrier : model.carriers) carrier.gather(anchors.stiffness);
  hold_axes(model, loading, anchors.free);
  potential.terms.clear();
  for (std::size_t i = 0; i < model.pressures.size(); ++i) {
    if (loading.pressures[i] == 0) continue;
    potential.terms.push_back(
        std::make_unique<PressureTerm>(model.pressures[i].faces, loading.pressures[i], start));
  }
  stiffen_rigids(loading, potential);
  potential.ties.links = drive_links(loading, potential);
  add_bond_links(model, state, loading.time, potential.ties);
  if (Contact* const contact = potential.contact()) contact->send_colliders(state.time, loading.time);
}

}  // namespace

Loading unloaded(const Model& model) {
  return {.fixtures = std::vector<FixturePose>(model.fixtures.size()),
          .masses = std::vector(model.point_loads.size(), 0.0),
          .forces = Field(model.point_loads.size()),
          .pressures = std::vector(model.pressures.size(), 0.0),
          .drives = std::vector<DriveOrder>(model.drives.size())};
}

Loading loading_after(const Model& model, double time, const Field& travel, double dt) {
  const double end = time + dt;
  const auto acts = [&](double until) { return still_acts(until, end, dt); };
  Loading loading = unloaded(model);
  loading.gravity = model.gravity;
  loading.time = end;
  for (std::size_t i = 0; i < model.fixtures.size(); ++i) {
    const Fixture& fixture = model.fixtures[i];
    loading.fixtures[i] =
        acts(fixture.until) ? pose_after(fixture, time, travel[i], dt) : FixturePose{false, travel[i]};
  }
  for (std::size_t i = 0; i < model.point_loads.size(); ++i) {
    const PointLoad& load = model.point_loads[i];
    if (!acts(load.until)) continue;
    loading.masses[i] = load.mass;
    for (int axis = 0; axis < 3; ++axis)
      loading.forces[i][axis] = value_at(load.force[axis], end, load.origin);
  }
  for (std::size_t i = 0; i < model.pressures.size(); ++i) {
    const PressureLoad& load = model.pressures[i];
    if (acts(load.until)) loading.pressures[i] = value_at(load.pressure, end, load.origin);
  }
  for (std::size_t i = 0; i < model.drives.size(); ++i) {
    const Drive& drive = model.drives[i];
    loading.drives[i] = acts(drive.until) ? order_at(drive, end) : DriveOrder{.acts = false};
  }
  for (const Collider& collider : model.contact.colliders) {
    if (!collider.motion) continue;
    for (const Expression& component : collider.motion->translate) value_at(component, end, collider.origin);
    if (collider.motion->turn) value_at(collider.motion->turn->degrees, end, collider.origin);
  }
  return loading;
}

Loading blend(const Loading& from, const Loading& to, double share) {
  Loading result = to;
  const auto mix = [&](const auto& start, auto& end) { end = end + (1 - share) * (start - end); };
  mix(from.gravity, result.gravity);
  for (std::size_t i = 0; i < to.fixtures.size(); ++i) {
    mix(from.fixtures[i].travel, result.fixtures[i].travel);
    mix(from.fixtures[i].degrees, result.fixtures[i].degrees);
  }
  for (std::size_t i = 0; i < to.masses.size(); ++i) {
    mix(from.masses[i], result.masses[i]);
    mix(from.forces[i], result.forces[i]);
  }
  for (std::size_t i = 0; i < to.pressures.size(); ++i) mix(from.pressures[i], result.pressures[i]);
  for (std::size_t i = 0; i < to.drives.size(); ++i) {
    mix(from.drives[i].distance, result.drives[i].distance);
    mix(from.drives[i].shift, result.drives[i].shift);
    mix(from.drives[i].max_force, result.drives[i].max_force);
  }
  mix(from.time, result.time);
  return result;
}

Placement::Placement(const Fixture& fixture, const FixturePose& pose) : travel_(pose.travel) {
  if (!fixture.turn) return;
  turn_ = lissom::rotation(fixture.turn->axis, pose.degrees * std::numbers::pi / 180) - Mat3::identity();
  center_ = fixture.turn->center;
}

void hold_axes(const Model& model, const Loading& loading, Field& free) {
  for (std::size_t i = 0; i < model.fixtures.size(); ++i) {
    if (loading.fixtures[i].holds) model.fixtures[i].hold(free);
  }
}

void place_fixtures(const Model& model, const Loading& loading, Field& position) {
  for_held_axes(model, loading, [&](std::size_t fixture, int axis) {
    const Placement place(model.fixtures[fixture], loading.fixtures[fixture]);
    for (const Index vertex : model.fixtures[fixture].held())
      position[vertex][axis] = place(model.rest[vertex])[axis];
  });
}

void apply_loading(const Loading& loading, const State& state, double dt, Potential& potential) {
  set_loads(loading, state, 1 / dt, dt < forever ? dt : 0, potential);
  potential.begin_step(state.position, 1 / dt, state.grips);
}

void apply_loading_tethered(const Loading& loading, const State& state, double time, Potential& potential) {
  set_loads(loading, state, 1 / time, 0, potential);
  potential.begin_step(state.position, 0, state.grips);
}

}  // namespace lissom
