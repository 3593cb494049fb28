#include "lissom/adjoint/read_out_weights.hpp"

#include <fmt/format.h>

#include "lissom/math/tape.hpp"

namespace lissom {
namespace {

template <class Value>
void add_seeds(std::string_view name, const std::vector<Value>& seeds, std::vector<Value>& weights) {
  if (!seeds.empty() && seeds.size() != weights.size()) {
    throw InputError(fmt::format("a seed has {} {}, but the model has {}; give one for each, or none",
                                 seeds.size(), name, weights.size()));
  }
  for (std::size_t i = 0; i < seeds.size(); ++i) weights[i] += seeds[i];
}

Pose mount_pose(const Sensor::Source& mount, const Model& model, const Field& position,
                const Schedule& schedule) {
  using enum Sensor::Source::Kind;
  if (mount.kind == rigid) return model.pose_of(model.rigids[mount.index], position);
  return (mount.kind == collider ? schedule.colliders : schedule.fixtures)[mount.index];
}

// Passes on the derivatives by a sensor's place, and by its axes.
void move_mount(const Sensor& sensor, const Sensor::Source& mount, const Model& model, const Field& position,
                const Vec3& by_place, Mat3 by_turn, const Mat3& turn, Field& by_position,
                Schedule& by_schedule, Field& by_rest) {
  using enum Sensor::Source::Kind;
  if (mount.kind == collider) {
    by_schedule.colliders[mount.index].rotation += by_turn + outer(by_place, sensor.point);
    by_schedule.colliders[mount.index].shift += by_place;
    return;
  }
  // It is carried by the mean of some vertices.
  const std::vector<Index> carriers = mount.kind == rigid ? std::vector{model.rigids[mount.index].center()}
                                                          : model.fixtures[mount.index].vertices;
  const Vec3 fraction = by_place / double(carriers.size());
  for (const Index vertex : carriers) {
    by_position[vertex] += fraction;
    by_rest[vertex] -= transposed(turn) * fraction;
    by_turn += outer(fraction, sensor.point - model.rest[vertex]);
  }
  if (mount.kind == fixture) {
    by_schedule.fixtures[mount.index].rotation += by_turn;
    return;
  }
  const Rigid& body = model.rigids[mount.index];
  const Mat3 images = body.deformation(position) * body.axes, by_frame = by_turn * body.axes;
  Mat3 by_images;
  Tape tape;
  const TapedMatrix taped = tape.input(images, by_images), frame = frame_from(taped.x, taped.y);
  tape.begin_sum();
  for (int axis = 0; axis < 3; ++axis) tape.weigh(frame[axis], by_frame[axis]);
  tape.reverse();
  tape.deposit();
  for (int corner = 0; corner < 4; ++corner) {
    Vec3 own;
    for (int axis = 0; axis < 3; ++axis)
      own += control_signs[corner][axis] / (4 * body.radii[axis]) * by_images[axis];
    by_position[body.first_control + corner] += own;
    by_rest[body.first_control + corner] -= transposed(turn) * own;  // its turn is from the rest shape
  }
}

}  // namespace

ReadOutWeights::ReadOutWeights(const Model& model)
    : reactions(model.fixtures.size()), outputs(OutputLayout(model).size()), layout(model) {}

void ReadOutWeights::add(const Seed& seed, const StepReport& report, const Model& model,
                         const Field& position, const Schedule& schedule, Field& by_position,
                         Schedule& by_schedule, Constants& by_constants) {
  add_seeds("reactions", seed.reactions, reactions);
  add_seeds("outputs", seed.outputs, outputs);
  for (std::size_t i = 0; i < model.sensors.size(); ++i) {
    const Wrench own = wrench_at(layout.sensor(i));
    if (is_zero(own)) continue;
    const Sensor& sensor = model.sensors[i];
    const auto& reading = row_at<SensorReading>(report.outputs, layout.sensor(i));
    const Mat3 turn =
        sensor.mount ? mount_pose(*sensor.mount, model, position, schedule).rotation : Mat3::identity();
    const Mat3 axes = sensor.has_own_axes ? turn * sensor.axes : sensor.axes;
    const Vec3 by_torque = axes * own.torque, force = axes * reading.load.force;
    const Wrench by_sum{axes * own.force - cross(by_torque, reading.place), by_torque};
    for_each_summed(model, sensor, *this, [&](Wrench& weights) { weights += by_sum; });
    const Vec3 by_place = cross(by_torque, force);
    by_constants.sensor_points[i] += transposed(turn) * by_place;
    if (!sensor.mount) continue;
    const Mat3 by_turn = sensor.has_own_axes ? outer(force, sensor.axes * own.force) +
                                                   outer(axes * reading.load.torque, sensor.axes * own.torque)
                                             : Mat3();
    move_mount(sensor, *sensor.mount, model, position, by_place, by_turn, turn, by_position, by_schedule,
               by_constants.rest);
  }
  reads_anything = !std::ranges::all_of(reactions, is_zero) ||
                   std::ranges::any_of(outputs, [](double weight) { return weight != 0; });
}

}  // namespace lissom
