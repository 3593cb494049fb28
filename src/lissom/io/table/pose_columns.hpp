// Which column of a table holds which part of a pose.
#pragma once

#include <array>

#include "lissom/io/table/table.hpp"

namespace lissom {

/// `rx`, `ry` and `rz` are a rotation vector. `nanoseconds`, or a fraction in its own unit, add to `t`.
inline constexpr std::array<std::string_view, 15> pose_parts{
    "t", "nanoseconds", "x", "y", "z", "qw", "qx", "qy", "qz", "roll", "pitch", "yaw", "rx", "ry", "rz"};

using PoseParts = std::vector<std::string>;
using PoseColumns = std::map<std::string, TextTable::Column>;

/// Finds them by their headings, but for those in `chosen`, which maps a part to a heading, a number from 1
/// or `none`. The result has a time, and a quaternion only whole.
PoseColumns pose_columns(const TextTable& table, const std::map<std::string, std::string>& chosen,
                         bool needs_pose = true);

/// For advice: the key that gives each of `parts` the column that `found` has for its like in `own`.
std::string columns_key(const PoseColumns& found, const PoseParts& own, const PoseParts& parts);

}  // namespace lissom
