#include "lissom/io/table/poses.hpp"

#include <fmt/format.h>

#include <numbers>

#include "lissom/io/mesh/text.hpp"
#include "lissom/io/table/pose_columns.hpp"

namespace lissom {
namespace {

using Parts = std::array<const char*, 3>;

constexpr std::array<std::pair<std::string_view, long double>, 4> ticks_per_second{
    {{"s", 1}, {"ms", 1e3L}, {"us", 1e6L}, {"ns", 1e9L}}};

std::optional<long double> ticks_of(std::string_view unit) {
  const auto* found =
      std::ranges::find(ticks_per_second, unit, [](const auto& entry) { return entry.first; });
  return found != ticks_per_second.end() ? std::optional(found->second) : std::nullopt;
}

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
  PoseReader(const std::filesystem::path& file, const PoseOptions& options, Notes& notes)
      : options_(options),
        notes_(notes),
        table_(file, notes),
        columns_(pose_columns(table_, options.columns, notes)) {}

  std::vector<RecordedPose> poses() {
    const std::vector<double> time = times();
    const Field position = positions();
    const std::vector<Quaternion> orientation = orientations();
    std::vector<RecordedPose> rows;
    for (std::size_t row = 0; row < time.size(); ++row) {
      if (row > 0 && time[row] < time[row - 1]) {
        const std::size_t column = columns_.at("t");
        table_.fail(row,
                    fmt::format("the time falls from {} to {}; sort the rows by time, or keep one recording",
                                table_.cell(row - 1, column), table_.cell(row, column)));
      }
      if (!is_finite(position[row]) || !std::isfinite(time[row]))
        table_.fail(row, "scaled, this row does not fit a number; check length_scale and start");
      if (row > 0 && time[row] == time[row - 1]) rows.pop_back();
      rows.push_back({time[row], position[row], orientation[row]});
    }
    if (rows.size() < time.size())
      note(fmt::format("dropped {} whose time the next repeats",
                       mesh_io::counted(std::int64_t(time.size() - rows.size()), "row")));
    return rows;
  }

 private:
  void note(const std::string& remark) { notes_.push_back(table_.file().string() + ": " + remark); }
  bool has_any(const Parts& parts) const {
    return std::ranges::any_of(parts, [&](const char* part) { return columns_.contains(part); });
  }

  /// The option's, the heading's, or that in which the first stamp is a date.
  long double ticks(long double first) const {
    if (const auto given = ticks_of(options_.time_unit)) return *given;
    if (const auto headed = ticks_of(table_.columns()[columns_.at("t")].unit)) return *headed;
    for (const auto& [unit, count] : ticks_per_second) {
      if (is_date(first / count)) return count;
    }
    return 1;
  }

  std::vector<double> times() {
    const std::size_t column = columns_.at("t");
    const std::optional<std::vector<long double>> clock = table_.clock_times(column);
    std::vector<long double> stamps = clock ? *clock : table_.numbers(column);
    const long double count = clock ? 1 : ticks(stamps[0]);
    if (columns_.contains("nanoseconds")) {
      const std::vector<long double> fine = table_.numbers(columns_.at("nanoseconds"));
      for (std::size_t row = 0; row < stamps.size(); ++row) stamps[row] += fine[row] * count / 1e9L;
    }
    const bool is_stamped = !options_.start && (clock || is_date(stamps[0] / count));
    const long double start = is_stamped ? stamps[0] : options_.start.value_or(0);
    std::vector<double> seconds;
    seconds.reserve(stamps.size());
    for (const long double stamp : stamps) seconds.push_back(double((stamp - start) / count));
    if (is_stamped)
      note(fmt::format("its time stamps count from the first row, and span {:g} s", seconds.back()));
    return seconds;
  }

  Field vectors(const Parts& parts) {
    Field rows(table_.row_count());
    for (int axis = 0; axis < 3; ++axis) {
      if (!columns_.contains(parts[axis])) {
        if (has_any(parts)) note(fmt::format("it has no column for {}, which stays 0", parts[axis]));
        continue;
      }
      const std::vector<long double> values = table_.numbers(columns_.at(parts[axis]));
      for (std::size_t row = 0; row < rows.size(); ++row) rows[row][axis] = double(values[row]);
    }
    return rows;
  }

  std::string shared_unit(const Parts& parts) const {
    std::string unit;
    for (const char* part : parts) {
      const std::string own = columns_.contains(part) ? table_.columns()[columns_.at(part)].unit : "";
      if (!own.empty() && !unit.empty() && own != unit)
        table_.fail_header(fmt::format("{} are in both {} and {}; convert them to one unit",
                                       fmt::join(parts, ", "), unit, own));
      if (!own.empty()) unit = own;
    }
    return unit;
  }

  Field positions() {
    constexpr Parts parts{"x", "y", "z"};
    // A scene does not say in which unit it is.
    const std::map<std::string, double> metres{{"cm", 0.01}, {"mm", 0.001}, {"um", 1e-6}, {"in", 0.0254}};
    if (const auto unit = metres.find(shared_unit(parts)); unit != metres.end() && !options_.length_scale) {
      table_.fail_header(
          fmt::format("the positions are in {0}; give 'length_scale: {1:g}' if the scene is in metres, or "
                      "'length_scale: 1' if it is in {0}",
                      unit->first, unit->second));
    }
    Field rows = vectors(parts);
    for (Vec3& row : rows) row = options_.length_scale.value_or(1) * row;
    return rows;
  }

  /// In radians.
  Field angles(const Parts& parts, std::string_view meaning) {
    Field rows = vectors(parts);
    const std::string unit = shared_unit(parts);
    const bool is_told = options_.degrees || unit == "deg" || unit == "rad";
    const double factor = options_.degrees.value_or(unit == "deg") ? std::numbers::pi / 180 : 1;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (!is_told && largest_magnitude(rows[row]) > 2.01 * std::numbers::pi) {
        table_.fail(row, fmt::format("an angle of {:g} is more than a turn in radians; give 'degrees: true', "
                                     "or 'degrees: false' if that is meant",
                                     largest_magnitude(rows[row])));
      }
      rows[row] = factor * rows[row];
    }
    if (!is_told)
      note(fmt::format("{} are read as {} in radians; 'degrees' says otherwise", fmt::join(parts, ", "),
                       meaning));
    return rows;
  }

  std::vector<Quaternion> quaternions() {
    constexpr double rounding = 0.02;  // of two printed digits
    const std::vector<long double> w = table_.numbers(columns_.at("qw"));
    const Field xyz = vectors({"qx", "qy", "qz"});
    std::vector<Quaternion> rows;
    for (std::size_t row = 0; row < w.size(); ++row) {
      const double length = std::hypot(double(w[row]), norm(xyz[row]));
      if (std::abs(length - 1) > rounding)
        table_.fail(row,
                    fmt::format("the quaternion has length {:g}, not 1; check its columns, or delete the row",
                                length));
      rows.push_back(
          {double(w[row]) / length, xyz[row].x / length, xyz[row].y / length, xyz[row].z / length});
    }
    return rows;
  }

  std::vector<Quaternion> orientations() {
    constexpr Parts euler{"roll", "pitch", "yaw"}, vector{"rx", "ry", "rz"};
    std::vector<Quaternion> rows(table_.row_count(), {1, 0, 0, 0});
    if (has_any(euler))
      std::ranges::transform(angles(euler, "angles"), rows.begin(), quaternion_of_angles);
    else if (has_any(vector))
      std::ranges::transform(angles(vector, "a rotation vector"), rows.begin(), quaternion_about);
    else if (options_.degrees)
      note("it has no angles, so 'degrees' has no effect");
    return columns_.contains("qw") ? quaternions() : rows;
  }

  const PoseOptions& options_;
  Notes& notes_;
  TextTable table_;
  PoseColumns columns_;
};

}  // namespace

std::vector<RecordedPose> read_poses(const std::filesystem::path& file, const PoseOptions& options,
                                     Notes& notes) {
  return PoseReader(file, options, notes).poses();
}

}  // namespace lissom
