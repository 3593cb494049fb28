// What a robot's entry tells its joints to do.
#pragma once

#include "lissom/io/scene/robot_nodes.hpp"
#include "lissom/io/table/joint_log.hpp"
#include "lissom/model/scene.hpp"

namespace lissom::scene {

/// From a number that the user gives to the joint's: scale x the number within its bounds, plus offset.
struct Conversion {
  double scale = 1, offset = 0;
  std::optional<robot::Interval> bounds;

  double operator()(double given) const {
    return scale * (bounds ? std::clamp(given, (*bounds)[0], (*bounds)[1]) : given) + offset;
  }
};

struct RobotDrive {
  std::string name;  ///< of the joint or actuator, as the entry has it
  Index joint = 0;
  const char *list = "targets", *key = "target";  ///< in the robot's entry, and in the joint's
  const Node* formula = nullptr;                  ///< null if it is `logged`
  LoggedJoint logged;
  Conversion conversion;
  std::optional<double> kp, kd, most_force, most_speed;
  double gear = 1;  ///< the joint's force over the actuator's
};

/// One for each joint at most: a second actuator on a joint gets a coupling of its own, which this adds to
/// the robot. Throws InputError.
std::vector<RobotDrive> drives_of(const Node& entry, const std::filesystem::path& folder, robot::Robot& robot,
                                  Scene& scene);

/// Sets the drive's keys in its joint's entry, which starts at `position`. For each formula that the user
/// gave, `controls` learns the joint's name, its key and the conversion, by which Python steers it.
void write_drive(const RobotDrive& drive, const Node& entry, double position, Scene& scene, Node& joint,
                 Node& controls);

/// Notes those of a robot's `joints` that cannot keep up with their orders.
void note_haste(const Node& entry, const Node& joints, Scene& scene);

}  // namespace lissom::scene
