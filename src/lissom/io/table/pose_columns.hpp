// Which column of a table holds which part of a pose.
#pragma once

#include <array>
#include <map>

#include "lissom/io/table/table.hpp"

namespace lissom {

/// `rx`, `ry` and `rz` are a rotation vector. `nanoseconds` add to a `t` in whole seconds.
inline constexpr std::array<std::string_view, 15> pose_parts{
    "t", "nanoseconds", "x", "y", "z", "qw", "qx", "qy", "qz", "roll", "pitch", "yaw", "rx", "ry", "rz"};

/// From one of `pose_parts` to a column.
using PoseColumns = std::map<std::string, std::size_t>;

/// Finds them by their headings, but for those in `chosen`, which maps a part to a heading or a number
/// from 1. The result has a time, at most one kind of orientation, and a quaternion only whole. Notes the
/// columns that are left over. Throws InputError.
PoseColumns pose_columns(const TextTable& table, const std::map<std::string, std::string>& chosen,
                         Notes& notes);

}  // namespace lissom
