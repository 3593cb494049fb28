#include "lissom/sim/rigid_read_outs.hpp"

namespace lissom {
namespace {

constexpr double most_strain = 1e-3;

// A rigid body carries the loads and the inertia of what is attached to it. A region's are its own.
void read_attached(const Potential& potential, const Iterate& iterate, std::vector<RigidLoad>& loads) {
  const InertiaTerm& inertia = potential.inertia;
  for (std::size_t i = 0; i < potential.attached().size(); ++i) {
    const Index vertex = potential.attached()[i], rigid = potential.topology().rigid_of[vertex];
    const Vec3& place = iterate.position[vertex];
    Vec3 force = -iterate.attached[i];
    if (potential.is_in_region(vertex))
      force += inertia.stiffness[vertex] * (place - inertia.target[vertex]) - inertia.force[vertex];
    loads[rigid].material.total.add(force, place);
  }
}

Wrench load_on(const Sensor::Source& source, const StepReport& report) {
  using enum Sensor::Source::Kind;
  if (source.kind == fixture) return report.reactions[source.index];
  if (source.kind == collider) return report.collider_loads[source.index].total;
  if (source.kind == bond) return report.bonds[source.index].load;
  Wrench sum = report.rigid_loads[source.index].material.total;
  sum += report.rigid_loads[source.index].colliders.total;
  return sum;
}

Pose pose_of(const Sensor::Source& mount, const Model& model, const Loading& loading, const Field& position) {
  using enum Sensor::Source::Kind;
  if (mount.kind == collider) return model.contact.colliders[mount.index].pose_at(loading.time);
  if (mount.kind == rigid) return model.pose_of(model.rigids[mount.index], position);
  // A fixture turns as it is told to, and its free axes go where its vertices do.
  const Fixture& held = model.fixtures[mount.index];
  Pose pose{Placement(held, loading.fixtures[mount.index]).rotation()};
  for (const Index vertex : held.vertices)
    pose.shift += (position[vertex] - pose.turn * model.rest[vertex]) / double(held.vertices.size());
  return pose;
}

}  // namespace

void read_rigids(const Potential& potential, const Iterate& iterate, StepReport& report) {
  const Model& model = potential.model();
  read_attached(potential, iterate, report.rigid_loads);
  for (Index index = 0; index < Index(model.rigids.size()); ++index) {
    const Rigid& rigid = model.rigids[index];
    const Pose pose = model.pose_of(rigid, iterate.position);
    const auto is_astray = [&](Index rider) {
      return norm(pose(model.rest[rider]) - iterate.position[rider]) > most_strain * rigid.radii.x;
    };
    if (std::ranges::any_of(rigid.riders, is_astray)) report.strained_rigids.push_back(index);
  }
}

void read_sensors(const Model& model, const Loading& loading, const Field& position, StepReport& report) {
  for (const Sensor& sensor : model.sensors) {
    const Pose pose = sensor.mount ? pose_of(*sensor.mount, model, loading, position) : Pose();
    SensorReading reading{.place = pose(sensor.point)};
    Wrench& load = reading.load;
    for (const Sensor::Source& source : sensor.sources) load += load_on(source, report);
    load.torque -= cross(reading.place, load.force);
    if (sensor.has_own_axes) load = {transposed(pose.turn) * load.force, transposed(pose.turn) * load.torque};
    report.sensors.push_back(reading);
  }
}

}  // namespace lissom
