#include "lissom/io/table/joint_log.hpp"

#include <fmt/ranges.h>

#include <numbers>
#include <regex>
#include <set>
#include <utility>

#include "lissom/base/text.hpp"
#include "lissom/io/mesh/text.hpp"
#include "lissom/io/table/cell.hpp"
#include "lissom/io/table/table.hpp"

namespace lissom {
namespace {

/// In lower case, each between spaces.
std::string words_in(std::string_view heading) {
  static const std::regex gap("[[:punct:] ]+");
  return std::regex_replace(' ' + lower_case(heading) + ' ', gap, " ");
}

/// Whether the heading is the joint's name, among words that say no more than that this is its position.
bool is_position_of(const TextTable::Column& column, const std::string& joint) {
  static const std::regex filler("(?: (?:joints?|states?|field|actual|measured|q|pos|positions?|angles?))* ");
  const std::string words = words_in(column.name), name = words_in(joint);
  for (std::size_t at = words.find(name); at != std::string::npos; at = words.find(name, at + 1)) {
    if (std::regex_match(words.substr(0, at) + words.substr(at + name.size() - 1), filler)) return true;
  }
  return false;
}

class JointLogReader {
 public:
  JointLogReader(const std::filesystem::path& file, PoseOptions options, std::span<LoggedJoint> joints)
      : table_(file), options_(std::move(options)), chosen_(std::move(options_.columns)), joints_(joints) {
    options_.columns.clear();
    if (auto time = chosen_.extract("t")) options_.columns.insert(std::move(time));
  }

  void read(Notes& notes) {
    const auto pairs = table_.has_header() ? headed_pairs() : unheaded_pairs();
    times_ = read_times(table_, options_, readings_);
    read_pairs(pairs);
    for (LoggedJoint& joint : joints_) {
      if (const Column* column = column_of(joint)) read_column(*column, joint);
    }
    std::vector<std::string> absent;
    for (LoggedJoint& joint : joints_) {
      if (chosen_.contains(joint.name) && chosen_[joint.name] == "none") joint.rows.clear();
      if (joint.rows.empty()) absent.push_back(joint.name);
      keep_last_of_each_time(joint);
    }
    if (absent.size() == joints_.size()) {
      table_.fail(
          "it names none of the joints that it could drive, such as '{0}'; give 'columns: {{{0}: 2}}'",
          absent[0]);
    }
    table_.note_reading(readings_);
    if (!absent.empty()) table_.note(fmt::format("it has no positions for {}", fmt::join(absent, ", ")));
    if (!unused_.empty()) table_.note(fmt::format("passed over the joints {}", fmt::join(unused_, ", ")));
    notes.insert(notes.end(), table_.notes().begin(), table_.notes().end());
  }

 private:
  using Column = TextTable::Column;
  using ColumnPairs = std::vector<std::array<std::size_t, 2>>;

  /// `field.name3` goes with `field.position3`, and `joint` with `position`.
  ColumnPairs headed_pairs() const {
    static const std::regex names(R"(.* (?:name|joint) ?(\d*) )"),
        positions(R"(.* (?:position|pos) ?(\d*) )");
    std::map<std::string, std::size_t> of_names;
    std::smatch found;
    for (const Column& column : table_.columns()) {
      const std::string words = words_in(column.name.substr(0, 200));
      if (std::regex_match(words, found, names) && holds_names(column.index))
        of_names[found[1]] = column.index;
    }
    ColumnPairs pairs;
    for (const Column& column : table_.columns()) {
      const std::string words = words_in(column.name.substr(0, 200));
      if (!column.is_secondary && std::regex_match(words, found, positions) && of_names.contains(found[1]))
        pairs.push_back({of_names[found[1]], column.index});
    }
    return pairs;
  }

  bool holds_names(std::size_t column) const {
    const std::string_view cell = table_.rows()[0][column];
    return !table::is_value(cell) || std::ranges::count(joints_, cell, &LoggedJoint::name) > 0;
  }

  static std::size_t count_names(const table::Record& row, std::size_t first) {
    std::size_t count = 0;
    while (first + count < row.cells.size() && !table::is_value(row[first + count])) ++count;
    return count;
  }

  /// Each publisher on a topic has its own joints, so a message's positions begin where its names end.
  void read_pairs(const ColumnPairs& pairs) {
    if (pairs.empty()) return;
    const std::size_t first = pairs[0][0];
    const bool has_messages = pairs[0][1] == first + count_names(table_.rows()[0], first);
    if (!has_messages) {
      for (const auto& [names, positions] : pairs) read_pair(names, table_.columns()[positions], {});
      return;
    }
    // A word in place of the first position looks like one more name, so rows of one length must agree.
    std::map<std::size_t, std::size_t> by_length;
    for (const table::Record& row : table_.rows()) {
      std::size_t& count = by_length.try_emplace(row.cells.size(), pairs.size()).first->second;
      count = std::min(count, count_names(row, first));
    }
    std::set<std::size_t> counts;
    for (const auto& [length, count] : by_length) counts.insert(count);
    for (const std::size_t count : counts) {
      // A row whose names are numbers is laid out as the first.
      const std::size_t taken = count == 0 ? pairs.size() : count;
      for (std::size_t i = 0; i < taken; ++i) {
        Column column = table_.columns()[pairs[0][1]];
        column.index = first + taken + i;
        if (column.index != pairs[0][1]) column.label = std::to_string(column.index + 1);
        read_pair(first + i, column,
                  [&](const table::Record& row) { return by_length[row.cells.size()] == count; });
      }
    }
  }

  /// `ros2 topic echo --csv` writes seconds, nanoseconds, a frame, all names and then all positions. ROS 1
  /// has a time, a count and a stamp before the frame, and its headings may fit only another publisher's
  /// rows.
  ColumnPairs unheaded_pairs() {
    const table::Record& row = table_.rows()[0];
    const bool is_ros_1 = table::is_value(row[2]);
    const std::size_t first = is_ros_1 ? 4 : 3;
    const std::size_t count = count_names(row, first);
    if (first + 2 * count > row.cells.size()) return {};
    ColumnPairs pairs;
    for (std::size_t i = first; i < first + count; ++i) pairs.push_back({i, i + count});
    if (count > 0 && !is_ros_1) options_.columns.insert({{"t", "1"}, {"nanoseconds", "2"}});
    if (count > 0 && is_ros_1 && options_.columns.emplace("t", "1").second && options_.time_unit.empty())
      options_.time_unit = "ns";
    return pairs;
  }

  const Column* column_of(const LoggedJoint& joint) const {
    if (const auto chosen = chosen_.find(joint.name); chosen != chosen_.end())
      return chosen->second == "none" ? nullptr : &table_.find(chosen->second);
    if (!joint.rows.empty()) return nullptr;
    const auto is_named = [&](const Column& column) { return column.text == joint.name; };
    if (std::ranges::count_if(table_.columns(), is_named) == 1)
      return &*std::ranges::find_if(table_.columns(), is_named);
    const Column* found = nullptr;
    for (const Column& column : table_.columns()) {
      if (readings_.contains(column.index) || column.name.size() > 200 ||
          !is_position_of(column, joint.name) ||
          std::ranges::count(joints_, column.text, &LoggedJoint::name) > int(is_named(column)))
        continue;
      if (found != nullptr) {
        table_.fail("both column {} and column {} may hold '{}'; choose, as in 'columns: {{{}: {}}}'",
                    found->label, column.label, joint.name, joint.name, found->index + 1);
      }
      found = &column;
    }
    return found;
  }

  /// From the column's unit to the scene's, which is not known to be metres.
  double factor_of(const Column& column, const LoggedJoint& joint) const {
    // What trails a word such as "position" counts as a unit in other tables, but here may be the name.
    const bool has_unit = !column.unit.empty() && column.text != joint.name &&
                          (column.name != column.text || !is_position_of(column, joint.name) ||
                           !table::kind_of(column.unit).empty());
    if (joint.is_angle && options_.degrees) return *options_.degrees ? std::numbers::pi / 180 : 1;
    if (!joint.is_angle && options_.length_scale) return *options_.length_scale;
    const auto size = has_unit ? double(table::size_of(column.unit, joint.is_angle ? "angle" : "length")) : 1;
    if (size == 0 || (!joint.is_angle && size != 1)) {
      table_.fail("column {} is in {}; give '{}'", column.label, mesh_io::shown(column.unit),
                  joint.is_angle ? "degrees" : "length_scale");
    }
    return size;
  }

  void read_column(const Column& column, LoggedJoint& joint) {
    const double factor = factor_of(column, joint);
    const std::vector<long double> values =
        table_.values(column, [&](const table::Record& row) { return !row[column.index].empty(); });
    readings_[column.index] = factor == 1 ? joint.name : fmt::format("{} times {:g}", joint.name, factor);
    joint.rows.clear();
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (!std::isnan(values[row])) add(joint, row, factor * double(values[row]));
    }
  }

  void read_pair(std::size_t names, const Column& column, const TextTable::RowFilter& is_wanted) {
    const std::vector<long double> values = table_.values(column, is_wanted);
    std::map<const LoggedJoint*, double> factors;
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (std::isnan(values[row])) continue;
      if (row == 0) readings_[names] = "names", readings_[column.index] = "their positions";
      const std::string_view name = table_.rows()[row][names];
      const auto joint = std::ranges::find(joints_, name, &LoggedJoint::name);
      if (joint == joints_.end()) {
        unused_.emplace(name);
        continue;
      }
      if (!factors.contains(&*joint)) factors[&*joint] = factor_of(column, *joint);
      add(*joint, row, factors[&*joint] * double(values[row]));
    }
  }

  void add(LoggedJoint& joint, std::size_t row, double position) {
    const table::Record& record = table_.rows()[row];
    if (!std::isfinite(position) || !std::isfinite(times_[row]))
      table_.fail(record, "scaled, this row does not fit a number; check length_scale and start");
    // Two publishers' stamps may be out of order with each other.
    if (const std::size_t last = std::exchange(last_rows_[&joint], row);
        !joint.rows.empty() && last < row && times_[row] < times_[last])
      table_.fail(record, "the time falls here; sort the rows by time, or keep one recording");
    joint.rows.push_back({times_[row], position});
  }

  static void keep_last_of_each_time(LoggedJoint& joint) {
    const auto time = [](const std::array<double, 2>& row) { return row[0]; };
    std::ranges::stable_sort(joint.rows, {}, time);
    const auto kept =
        std::unique(joint.rows.rbegin(), joint.rows.rend(),
                    [&](const auto& one, const auto& other) { return time(one) == time(other); });
    joint.rows.erase(joint.rows.begin(), kept.base());
  }

  TextTable table_;
  PoseOptions options_;
  std::map<std::string, std::string> chosen_;
  std::span<LoggedJoint> joints_;
  std::vector<double> times_;
  std::map<std::size_t, std::string> readings_;
  std::map<const LoggedJoint*, std::size_t> last_rows_;
  std::set<std::string> unused_;
};

}  // namespace

std::string LoggedJoint::formula() const {
  std::vector<double> numbers;
  for (const auto& row : rows) numbers.insert(numbers.end(), row.begin(), row.end());
  return fmt::format("curve({})", fmt::join(numbers, ", "));
}

void read_joint_log(const std::filesystem::path& file, const PoseOptions& options,
                    std::span<LoggedJoint> joints, Notes& notes) {
  JointLogReader(file, options, joints).read(notes);
}

}  // namespace lissom
