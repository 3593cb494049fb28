#include "lissom/io/table/poses.hpp"

#include <numbers>

#include "lissom/io/mesh/text.hpp"
#include "lissom/io/table/pose_columns.hpp"

namespace lissom {
namespace {

/// From 2001 to 2096, if it counts from 1970.
bool is_date(long double seconds) { return seconds >= 1e9L && seconds < 4e9L; }

Quaternion quaternion_about(const Vec3& vector) {
  return vector == Vec3() ? Quaternion{1, 0, 0, 0}
                          : quaternion_of(rotation(normalized(vector), norm(vector)));
}

/// Roll about x, then pitch about y, then yaw about z, all fixed, as in ROS.
Quaternion quaternion_of_angles(const Vec3& angles) {
  return quaternion_of(rotation({0, 0, 1}, angles.z) * rotation({0, 1, 0}, angles.y) *
                       rotation({1, 0, 0}, angles.x));
}

class PoseReader {
 public:
  PoseReader(TextTable& table, const PoseOptions& options, PoseColumns columns)
      : options_(options), table_(table), columns_(std::move(columns)) {}

  std::vector<double> times(std::map<std::size_t, std::string>& readings) {
    std::vector<double> seconds = times();
    readings.merge(readings_);
    return seconds;
  }

  std::vector<RecordedPose> poses(Notes& notes) {
    const std::vector<double> time = times();
    const Field position = positions();
    const std::vector<Quaternion> orientation = columns_.contains("qw") ? quaternions() : turns();
    std::vector<RecordedPose> rows;
    for (std::size_t i = 0; i < time.size(); ++i) {
      if (i > 0 && time[i] < time[i - 1])
        table_.fail(row(i), "the time falls from {} to {}; sort the rows by time, or keep one recording",
                    row(i - 1)[columns_["t"].index], row(i)[columns_["t"].index]);
      if (!is_finite(position[i]) || !std::isfinite(time[i]))
        table_.fail(row(i), "scaled, this row does not fit a number; check length_scale and start");
      if (i > 0 && time[i] == time[i - 1]) rows.pop_back();
      rows.push_back({time[i], position[i], orientation[i]});
    }
    table_.note_reading(readings_);
    if (const auto dropped = std::ssize(time) - std::ssize(rows); dropped > 0)
      table_.note("dropped " + mesh_io::counted(dropped, "row") + " whose time the next repeats");
    if (options_.degrees && count_of({"roll", "pitch", "yaw", "rx", "ry", "rz"}) == 0)
      table_.note("it has no angles, so 'degrees' has no effect");
    notes.insert(notes.end(), table_.notes().begin(), table_.notes().end());
    return rows;
  }

 private:
  const table::Record& row(std::size_t i) const { return table_.rows()[i]; }
  std::size_t count_of(const PoseParts& parts) const {
    return std::ranges::count_if(parts, [&](const std::string& part) { return columns_.contains(part); });
  }

  std::vector<long double> read(const std::string& part, const std::string& unit) {
    readings_[columns_[part].index] =
        (part[0] == 'n' ? "t's fraction" : part) + (unit.empty() ? "" : " in " + unit);
    return table_.values(columns_[part]);
  }

  /// The size of a part's unit. `key` can stand in for one that is unknown.
  long double size_of(const std::string& part, std::string_view kind, std::string_view key) {
    const TextTable::Column& column = columns_[part];
    if (const long double size = table::size_of(column.unit, kind); size > 0) return size;
    table_.fail(
        "{0} in column {1} is no sure unit of {2}; give {3}, or 'columns: {{{4}: none}}' if it is not {4}",
        mesh_io::shown(column.unit), column.label, kind, key, part);
  }

  std::vector<double> times() {
    TextTable::Column& column = columns_["t"];
    if (!options_.time_unit.empty()) column.unit = options_.time_unit;
    if (column.unit.empty() || column.is_clock) {  // that in which the first stamp is a date
      const long double first = table_.values(column)[0];
      column.unit = is_date(first / 1e9L)   ? "ns"
                    : is_date(first / 1e6L) ? "us"
                    : is_date(first / 1e3L) ? "ms"
                                            : "s";
    }
    const double rate = column.is_clock ? 0 : options_.rate.value_or(0);
    const long double size = rate > 0 ? 1.0L / rate : size_of("t", "time", "'time_unit' or 'rate'");
    std::vector<long double> stamps = read("t", rate > 0 ? fmt::format("1/{:g} s", rate) : column.unit);
    if (const auto fraction = columns_.find("nanoseconds"); fraction != columns_.end()) {
      const std::string unit = table::kind_of(fraction->second.unit) == "time" ? fraction->second.unit : "ns";
      const long double ratio = table::size_of(unit, "time") / size;
      std::ranges::transform(stamps, read("nanoseconds", unit), stamps.begin(),
                             [&](auto whole, auto fine) { return whole + fine * ratio; });
      column.part = "stamp";
    }
    // Stamps that begin within a second of 0 were counted from the start already.
    const long double first = stamps[0] * size;
    const bool is_stamped =
        !options_.start && (column.is_clock || is_date(first) || (column.part == "stamp" && first >= 1));
    if (!is_stamped && !options_.start && first > std::max(options_.run_end, 10.0))
      table_.fail(row(0), "this is after the run's end; give 'start: {}' to count from here, or 'start: 0'",
                  double(stamps[0]));
    const long double start = is_stamped ? stamps[0] : options_.start.value_or(0);
    std::vector<double> seconds(stamps.size());
    std::ranges::transform(stamps, seconds.begin(),
                           [&](auto stamp) { return double((stamp - start) * size); });
    if (is_stamped)
      table_.note(fmt::format("its time stamps count from the first row, and span {:g} s", seconds.back()));
    return seconds;
  }

  /// The first part whose heading has a unit, which those without one share; or empty.
  std::string leader_of(const PoseParts& parts) {
    for (const std::string& part : parts) {
      if (columns_.contains(part) && !columns_[part].unit.empty()) return part;
    }
    return {};
  }

  /// In the leader's unit, which is called `unit`, and then times `factor`.
  Field vectors(const PoseParts& parts, std::string_view kind, double factor, const std::string& unit) {
    Field rows(table_.rows().size());
    for (int axis = 0; axis < 3; ++axis) {
      const std::string &part = parts[axis], leader = leader_of(parts);
      if (!columns_.contains(part)) {
        if (count_of(parts) > 0) table_.note("it has no column for " + part + ", which stays 0");
        continue;
      }
      const std::string& own = columns_[part].unit;
      const bool differs = !own.empty() && own != columns_[leader].unit;
      const long double ratio =
          differs ? size_of(part, kind, "it a known one") / size_of(leader, kind, "it a known one") : 1;
      const std::vector<long double> values = read(part, differs ? own : unit);
      for (std::size_t i = 0; i < rows.size(); ++i) rows[i][axis] = factor * double(ratio * values[i]);
    }
    return rows;
  }

  Field positions() {
    const std::string leader = leader_of({"x", "y", "z"}), unit = leader.empty() ? "" : columns_[leader].unit;
    // A scene does not say in which unit it is.
    if (!leader.empty() && !options_.length_scale && size_of(leader, "length", "'length_scale'") != 1)
      table_.fail(
          "the positions are in {0}; give 'length_scale: {1:g}' if the scene is in metres, or 'length_scale: "
          "1' if it is in {0}",
          unit, double(table::size_of(unit, "length")));
    return vectors({"x", "y", "z"}, "length", options_.length_scale.value_or(1), unit);
  }

  /// From Euler angles or a rotation vector, if it has either.
  std::vector<Quaternion> turns() {
    const PoseParts euler{"roll", "pitch", "yaw"},
        parts = count_of(euler) > 0 ? euler : PoseParts{"rx", "ry", "rz"};
    const std::string leader = options_.degrees ? "" : leader_of(parts);
    const std::string unit = !leader.empty()            ? columns_[leader].unit
                             : options_.degrees == true ? "deg"
                                                        : "rad";
    const auto size =
        double(leader.empty() ? table::size_of(unit, "angle") : size_of(leader, "angle", "'degrees'"));
    // Universal Robots write a rotation vector as Rx, Ry and Rz in radians, and others angles in degrees.
    for (const auto& [part, column] : columns_) {
      const bool is_open =
          column.part.starts_with("rot") || (column.is_vague && size != 1 && count_of(parts) > 1);
      if (is_open && parts != euler && std::ranges::count(parts, part) > 0 &&
          !options_.columns.contains(part))
        table_.fail(
            "column {} may be an Euler angle or part of a rotation vector; give {} for turns about the fixed "
            "x, y and z in that order, as Yaskawa's, or else {}",
            column.label, columns_key(columns_, parts, euler), columns_key(columns_, parts, parts));
    }
    std::vector<Quaternion> rows;
    for (const Vec3& angles :
         vectors(parts, "angle", size, parts == euler ? unit : unit + " of a rotation vector")) {
      if (leader.empty() && !options_.degrees && largest_magnitude(angles) > 2.01 * std::numbers::pi)
        table_.fail(row(rows.size()),
                    "an angle of {:g} is more than a turn in radians; give 'degrees: true', or 'degrees: "
                    "false' if that is meant",
                    largest_magnitude(angles));
      rows.push_back(parts == euler ? quaternion_of_angles(angles) : quaternion_about(angles));
    }
    return rows;
  }

  std::vector<Quaternion> quaternions() {
    constexpr double rounding = 0.02;  // of two printed digits
    const std::vector<long double> w = read("qw", ""), x = read("qx", ""), y = read("qy", ""),
                                   z = read("qz", "");
    std::vector<Quaternion> rows;
    for (std::size_t i = 0; i < w.size(); ++i) {
      const Vec3 rest{double(x[i]), double(y[i]), double(z[i])};
      const double length = std::hypot(double(w[i]), norm(rest));
      if (std::abs(length - 1) > rounding)
        table_.fail(row(i), "the quaternion has length {:g}, not 1; check its columns, or delete the row",
                    length);
      rows.push_back({double(w[i]) / length, rest.x / length, rest.y / length, rest.z / length});
    }
    return rows;
  }

  const PoseOptions& options_;
  TextTable& table_;
  PoseColumns columns_;
  std::map<std::size_t, std::string> readings_;  ///< of the columns, for the note
};

}  // namespace

std::vector<RecordedPose> read_poses(const std::filesystem::path& file, const PoseOptions& options,
                                     Notes& notes) {
  TextTable table(file);
  return PoseReader(table, options, pose_columns(table, options.columns)).poses(notes);
}

std::vector<double> read_times(TextTable& table, const PoseOptions& options,
                               std::map<std::size_t, std::string>& readings) {
  std::map<std::string, std::string> chosen = options.columns;
  for (const char* part : {"x", "y", "z", "roll", "pitch", "yaw"}) chosen[part] = "none";
  return PoseReader(table, options, pose_columns(table, chosen, false)).times(readings);
}

}  // namespace lissom
