// Poses that were recorded from a robot or a tracker.
#pragma once

#include <cmath>
#include <filesystem>
#include <map>
#include <vector>

#include "lissom/base/error.hpp"
#include "lissom/model/motion.hpp"

namespace lissom {

/// What a table leaves open. Each of these wins over a unit in a heading.
struct PoseOptions {
  std::map<std::string, std::string> columns;  ///< from one of `pose_parts` to a heading or a number from 1
  std::optional<double> length_scale;          ///< multiplies the positions
  std::string time_unit;                       ///< a unit of time, or empty
  std::optional<double> rate;                  ///< in its place: how many of the times make a second
  std::optional<double> start;                 ///< the table's time, in its own unit, that becomes 0
  std::optional<bool> degrees;
  double run_end = INFINITY;  ///< in seconds
};

/// At least one pose, by rising time in seconds. Clock times and stamps count from the first row.
/// Throws InputError, whose mends speak of these options by name.
std::vector<RecordedPose> read_poses(const std::filesystem::path& file, const PoseOptions& options,
                                     Notes& notes);

class TextTable;

/// The seconds of each row, found as for poses. `readings` learns what was made of which column.
std::vector<double> read_times(TextTable& table, const PoseOptions& options,
                               std::map<std::size_t, std::string>& readings);

}  // namespace lissom
