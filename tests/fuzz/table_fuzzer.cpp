// An input is a CSV file, which is read as measurements and as poses.
#include <cmath>

#include "fuzz/fuzzing.hpp"
#include "lissom/io/table/poses.hpp"
#include "lissom/io/table/table.hpp"

namespace lissom::testing {

void read_input(std::string_view input) {
  const std::filesystem::path file = written("table.csv", input);
  Notes notes;
  const TextTable table(file);
  for (const TextTable::Column& column : table.columns()) {
    try {
      if (column.index < 4) require(table.values(column).size() == table.rows().size());
    } catch (const InputError& error) {
      notes.emplace_back(error.what());  // the other columns may still be read
    }
  }
  for (const RecordedPose& pose : read_poses(file, {}, notes))
    require(std::isfinite(pose.time) && is_finite(pose.position));
}

}  // namespace lissom::testing
