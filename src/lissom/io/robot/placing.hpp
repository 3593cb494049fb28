// Brings a robot to where a scene wants it.
#pragma once

#include "lissom/io/robot/robot.hpp"
#include "lissom/model/motion.hpp"

namespace lissom::robot {

/// Changes the unit of length: lengths and forces grow by `scale`, inertias and torques by its square.
void rescale(Robot& robot, double scale);

/// For each joint, whether a loop runs through it.
std::vector<bool> joints_in_loops(const Robot& robot);

/// Moves the root by `base`, and each joint to where it is `wanted`, by its index. The others follow their
/// leaders, or else go to the nearest place within their limits. Throws InputError if that opens a loop.
void place_robot(Robot& robot, const Pose& base, const std::map<Index, double>& wanted);

/// The diagonal of the box around its shapes, masses and joints; 1 if that is a point.
double size_of(const Robot& robot);

}  // namespace lissom::robot
