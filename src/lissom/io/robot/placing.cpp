#include "lissom/io/robot/placing.hpp"

#include <fmt/format.h>

#include "lissom/io/robot/shapes.hpp"

namespace lissom::robot {
namespace {

/// `depth` counts the joints that wait for this one.
double start_of(const Robot& robot, Index index, const std::map<Index, double>& wanted,
                std::size_t depth = 0) {
  const Joint& joint = robot.joints[index];
  if (depth > robot.joints.size())
    throw InputError(
        fmt::format("joint '{}' follows itself, by way of others or not; let one lead", joint.name));
  const auto geared = [&](const Gearing& gearing) {
    return gearing.ratio * start_of(robot, gearing.joint, wanted, depth + 1) + gearing.offset;
  };
  if (joint.kind == Joint::Kind::coupling) {
    double sum = 0;
    for (const Gearing& share : joint.of) sum += geared(share);
    return sum;
  }
  if (joint.follows) return geared(*joint.follows);
  const double position = wanted.contains(index) ? wanted.at(index) : joint.position;
  return joint.range ? std::clamp(position, (*joint.range)[0], (*joint.range)[1]) : position;
}

/// The child's pose, once its joint has moved by `change`.
Pose carried(const Pose& parent, const Joint& joint, double change) {
  if (joint.kind == Joint::Kind::slide) return {parent.rotation, parent(change * joint.axis)};
  if (joint.kind != Joint::Kind::hinge) return parent;
  const Mat3 turn = rotation(joint.axis, change);
  return {parent.rotation * turn, parent(joint.at - turn * joint.at)};
}

void refuse_opening(const Joint& loop, const Pose& one, const Pose& other, double size) {
  double gap = norm(one(loop.at) - other(loop.at));
  if (loop.kind == Joint::Kind::weld) gap += size * std::sqrt(squared_norm(one.rotation - other.rotation));
  if (gap <= 1e-5 * size) return;
  throw InputError(fmt::format(
      "the joints' positions at the start open the loop '{}' by {:.3g}; give each joint in it a 'position' "
      "that fits, or drive them there",
      loop.name, gap));
}

}  // namespace

void rescale(Robot& robot, double scale) {
  const double square = scale * scale;
  const auto unit_of = [&](Index joint) {
    return robot.joints[joint].kind == Joint::Kind::slide ? scale : 1;
  };
  for (Link& link : robot.links) {
    link.mass = {link.mass.mass, scale * link.mass.center, square * link.mass.spread};
    for (Shape& shape : link.shapes)
      shape.surface = stretched(std::move(shape.surface), {scale, scale, scale});
  }
  for (Index index = 0; index < Index(robot.joints.size()); ++index) {
    Joint& joint = robot.joints[index];
    const double unit = unit_of(index), force = square / unit;
    joint.at = scale * joint.at;
    joint.position *= unit;
    joint.rest *= unit;
    if (joint.range) joint.range = Interval{unit * (*joint.range)[0], unit * (*joint.range)[1]};
    for (double* law : {&joint.stiffness, &joint.damping, &joint.armature}) *law *= force / unit;
    joint.friction *= force;
    if (joint.most_speed) *joint.most_speed *= unit;
    if (joint.effort) *joint.effort *= force;
    const auto regear = [&](Gearing& gearing) {
      gearing = {gearing.joint, gearing.ratio * unit / unit_of(gearing.joint), gearing.offset * unit};
    };
    if (joint.follows) regear(*joint.follows);
    std::ranges::for_each(joint.of, regear);
  }
  for (Actuator& actuator : robot.actuators) {
    actuator.gear /= unit_of(actuator.joint);
    for (double* law : {&actuator.gain, &actuator.bias, &actuator.by_length, &actuator.by_speed})
      *law *= square;
    if (actuator.most_force) *actuator.most_force *= square;
  }
}

std::vector<bool> joints_in_loops(const Robot& robot) {
  std::vector<Index> above(robot.links.size(), -1);
  for (Index index = 0; index < Index(robot.joints.size()); ++index) {
    if (robot.joints[index].is_in_tree()) above[robot.joints[index].child] = index;
  }
  std::vector<bool> is_in_loop(robot.joints.size());
  for (const Joint& loop : robot.joints) {
    if (!loop.closes_loop) continue;
    // A later joint is never above an earlier one, so the two ways up meet at the nearest shared link.
    for (Index one = above[loop.parent], other = above[loop.child]; one != other;) {
      Index& lower = one > other ? one : other;
      is_in_loop[lower] = true;
      lower = above[robot.joints[lower].parent];
    }
  }
  return is_in_loop;
}

void place_robot(Robot& robot, const Pose& base, const std::map<Index, double>& wanted) {
  const double size = size_of(robot);
  std::vector<double> starts(robot.joints.size());
  std::vector<Pose> poses(robot.links.size(), base);
  for (Index index = 0; index < Index(starts.size()); ++index) {
    const Joint& joint = robot.joints[index];
    starts[index] = start_of(robot, index, wanted);
    if (joint.is_in_tree())
      poses[joint.child] = carried(poses[joint.parent], joint, starts[index] - joint.position);
  }
  for (std::size_t index = 0; index < starts.size(); ++index) {
    Joint& joint = robot.joints[index];
    const Pose& pose = poses[joint.child];
    if (joint.closes_loop) refuse_opening(joint, poses[joint.parent], pose, size);
    joint.position = starts[index];
    joint.at = pose(joint.at);
    joint.axis = pose.rotation * joint.axis;
  }
  for (std::size_t index = 0; index < poses.size(); ++index) {
    Link& link = robot.links[index];
    const Pose& pose = poses[index];
    link.axes = pose.rotation * link.axes;
    link.mass.center = pose(link.mass.center);
    link.mass.spread = pose.rotation * link.mass.spread * transposed(pose.rotation);
    for (Shape& shape : link.shapes) shape.surface = posed(std::move(shape.surface), pose);
  }
}

double size_of(const Robot& robot) {
  Bounds bounds;
  for (const Link& link : robot.links) {
    if (link.mass.mass > 0) bounds.include(link.mass.center);
    for (const Shape& shape : link.shapes) {
      for (const Vec3& point : shape.surface.vertices) bounds.include(point);
    }
  }
  for (const Joint& joint : robot.joints) {
    if (joint.kind != Joint::Kind::coupling) bounds.include(joint.at);
  }
  const double size = norm(bounds.size());
  return std::isnormal(size) ? size : 1;
}

}  // namespace lissom::robot
