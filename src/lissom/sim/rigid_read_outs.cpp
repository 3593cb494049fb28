#include "lissom/sim/rigid_read_outs.hpp"

#include "lissom/sim/outputs.hpp"

namespace lissom {
namespace {

constexpr double most_strain = 1e-3;

// A rigid body carries the loads and the inertia of what is attached to it. A region's are its own.
void read_attached(const Potential& potential, const Iterate& iterate, StepReport& report) {
  const OutputLayout layout(potential.model());
  const InertiaTerm& inertia = potential.inertia;
  for (std::size_t i = 0; i < potential.attached().size(); ++i) {
    const Index vertex = potential.attached()[i], rigid = potential.topology().rigid_of[vertex];
    const Vec3& place = iterate.position[vertex];
    Vec3 force = -iterate.attached[i];
    if (potential.is_in_region(vertex))
      force += inertia.stiffness[vertex] * (place - inertia.target[vertex]) - inertia.force[vertex];
    row_at<Wrench>(report.outputs, layout.rigid(rigid)).add(force, place);
  }
}

Pose pose_of(const Sensor::Source& mount, const Model& model, const Loading& loading, const Field& position) {
  using enum Sensor::Source::Kind;
  if (mount.kind == collider) return model.contact.colliders[mount.index].pose_at(loading.time);
  if (mount.kind == rigid) return model.pose_of(model.rigids[mount.index], position);
  // A fixture turns as it is told to, and its free axes go where its vertices do.
  const Fixture& held = model.fixtures[mount.index];
  Pose pose{Placement(held, loading.fixtures[mount.index]).rotation()};
  for (const Index vertex : held.vertices)
    pose.shift += (position[vertex] - pose.rotation * model.rest[vertex]) / double(held.vertices.size());
  return pose;
}

}  // namespace

void read_rigids(const Potential& potential, const Iterate& iterate, StepReport& report) {
  const Model& model = potential.model();
  read_attached(potential, iterate, report);
  for (Index index = 0; index < Index(model.rigids.size()); ++index) {
    if (is_strained(model, model.rigids[index], iterate.position)) report.strained_rigids.push_back(index);
  }
}

bool is_strained(const Model& model, const Rigid& rigid, const Field& position) {
  const Pose pose = model.pose_of(rigid, position);
  return std::ranges::any_of(rigid.embedded, [&](Index vertex) {
    return norm(pose(model.rest[vertex]) - position[vertex]) > most_strain * rigid.radii.x;
  });
}

void read_sensors(const Model& model, const Loading& loading, const Field& position, StepReport& report) {
  for (std::size_t i = 0; i < model.sensors.size(); ++i) {
    const Sensor& sensor = model.sensors[i];
    const Pose pose = sensor.mount ? pose_of(*sensor.mount, model, loading, position) : Pose();
    SensorReading reading{.place = pose(sensor.point)};
    Wrench& load = reading.load;
    for_each_summed(model, sensor, report, [&](const Wrench& part) { load += part; });
    load.torque -= cross(reading.place, load.force);
    const Mat3 into_axes = transposed(sensor.has_own_axes ? pose.rotation * sensor.axes : sensor.axes);
    load = {into_axes * load.force, into_axes * load.torque};
    row_at<SensorReading>(report.outputs, OutputLayout(model).sensor(i)) = reading;
  }
}

}  // namespace lissom
