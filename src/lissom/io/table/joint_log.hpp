// A robot's log of its joints' positions.
#pragma once

#include <span>

#include "lissom/io/table/poses.hpp"

namespace lissom {

struct LoggedJoint {
  std::string name;
  bool is_angle = true;
  std::vector<std::array<double, 2>> rows;  ///< by rising time in seconds: that, and the position

  /// Its rows as a formula in t.
  std::string formula() const;
};

/// Gives rows to those of the joints that the table has, in radians or scaled by `length_scale`. It has a
/// column for each joint, or as ROS writes a JointState, columns of names beside columns of positions.
/// `options.columns` may name that of `t` and those of joints. Throws InputError, also if it has none of
/// them.
void read_joint_log(const std::filesystem::path& file, const PoseOptions& options,
                    std::span<LoggedJoint> joints, Notes& notes);

}  // namespace lissom
