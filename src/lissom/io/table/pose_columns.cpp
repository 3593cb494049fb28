#include "lissom/io/table/pose_columns.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lissom/io/mesh/text.hpp"

namespace lissom {
namespace {

using Words = std::vector<std::string>;

bool is_among(const std::string& word, std::string_view list) {
  return list.find(' ' + word + ' ') != std::string_view::npos;
}

bool has_any(const Words& words, std::string_view list) {
  return std::ranges::any_of(words, [&](const std::string& word) { return is_among(word, list); });
}

/// For a heading that ends in an axis. `rot` stands for a rotation that is a quaternion if it has a w.
std::string part_along(const Words& words, const std::string& axis) {
  if (has_any(words, " q quat quaternion orientation ori ")) return "q" + axis;
  if (has_any(words, " rot rotation ")) return "rot" + axis;
  if (axis == "w") return {};
  if (has_any(words, " r rv rotvec ")) return "r" + axis;
  return words.empty() ||
                 has_any(words, " p t pos position translation trans location pose tcp tool ee eef flange ")
             ? axis
             : "";
}

/// Empty for a heading that names no part of a pose.
std::string part_named(const TextTable::Column& column) {
  Words words = column.words;
  if (words.empty() || has_any(words,
                               " vel velocity speed rate acc accel acceleration force torque twist wrench "
                               "linear angular euler covariance error std offset "))
    return {};
  std::string last = words.back();
  words.pop_back();
  if (is_among(last, " nsec nsecs nanosec nanosecs ")) return "nanoseconds";
  if (is_among(last, " t time stamp timestamp times sec secs seconds elapsed zeit ")) return "t";
  if (is_among(last, " roll pitch yaw ")) return last;
  // Universal Robots' controllers number a position and a rotation vector.
  if (has_any(words, " pose ") && has_any(words, " tcp ") && is_among(last, " 0 1 2 3 4 5 "))
    return std::array{"x", "y", "z", "rx", "ry", "rz"}[last[0] - '0'];
  if (is_among(last.substr(last.size() - 1), " x y z w ")) {
    if (last.size() > 1) words.push_back(last.substr(0, last.size() - 1));
    const bool is_axis = last.size() == 1 || is_among(words.back(), " q quat rot r p t pos ");
    return is_axis ? part_along(words, last.substr(last.size() - 1)) : "";
  }
  // As in x_pos.
  const bool starts_with_axis = words.size() == 1 && is_among(words[0], " x y z w ");
  return starts_with_axis ? part_along({last}, words[0]) : "";
}

std::vector<std::string> parts_by_heading(const TextTable& table) {
  std::vector<std::string> parts;
  std::ranges::transform(table.columns(), std::back_inserter(parts), part_named);
  const bool has_w = std::ranges::count(parts, "rotw") > 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].starts_with("rot")) parts[i].replace(0, 3, has_w ? "q" : "rot");
    // ROS stamps a message with stamp.sec and stamp.nsec.
    if (i > 0 && parts[i] == "t" && parts[i - 1] == "t" && table.columns()[i].unit == "ns" &&
        table.columns()[i - 1].unit == "s")
      parts[i] = "nanoseconds";
  }
  return parts;
}

void add_chosen(const TextTable& table, const std::map<std::string, std::string>& chosen,
                PoseColumns& found) {
  for (const auto& [part, name] : chosen) {
    const std::optional<std::size_t> column = table.find(name);
    if (!column) {
      table.fail_header(fmt::format("there is no column {} for {}; give a heading, or a number from 1 to {}",
                                    mesh_io::shown(name), part, table.columns().size()));
    }
    for (const auto& [other, taken] : found) {
      if (taken == *column)
        table.fail_header(fmt::format("column {} is chosen for both {} and {}; give each its own",
                                      table.label(taken), other, part));
    }
    found[part] = *column;
  }
}

void add_named(const TextTable& table, PoseColumns& found) {
  const PoseColumns chosen = found;
  const std::vector<std::string> parts = parts_by_heading(table);
  for (std::size_t column = 0; column < parts.size(); ++column) {
    const std::string& part = parts[column];
    if (part.empty() || chosen.contains(part) ||
        std::ranges::count(chosen, column, &PoseColumns::value_type::second) > 0)
      continue;
    if (part.starts_with("rot")) {
      table.fail_header(fmt::format(
          "column {0} may be an Euler angle or part of a rotation vector; say which, as in 'columns: {{{1}: "
          "{2}}}' or 'columns: {{r{3}: {2}}}'",
          table.label(column), std::array{"roll", "pitch", "yaw"}[part[3] - 'x'], column + 1, part[3]));
    }
    if (part == "nanoseconds" && !(found.contains("t") && found["t"] + 1 == column)) continue;
    const auto [first, is_new] = found.emplace(part, column);
    if (is_new || part == "t") continue;  // of several clocks the first counts
    table.fail_header(
        fmt::format("both column {} and column {} may hold {}; choose one, as in 'columns: {{{}: {}}}'",
                    table.label(first->second), table.label(column), part, part, column + 1));
  }
}

/// Of several, one that the user chose stays, or else the first in the order of `pose_parts`.
void keep_one_orientation(const TextTable& table, const std::map<std::string, std::string>& chosen,
                          PoseColumns& found) {
  const std::array<Words, 3> kinds{Words{"qw", "qx", "qy", "qz"}, Words{"roll", "pitch", "yaw"},
                                   Words{"rx", "ry", "rz"}};
  const auto first_in = [&](const auto& map) {
    return std::ranges::find_if(kinds, [&](const Words& kind) {
      return std::ranges::any_of(kind, [&](const std::string& part) { return map.contains(part); });
    });
  };
  const auto* kept = first_in(chosen) != kinds.end() ? first_in(chosen) : first_in(found);
  for (const Words& kind : kinds) {
    for (const std::string& part : kind) {
      if (&kind != kept) found.erase(part);
      if (&kind == kept && part[0] == 'q' && !found.contains(part))
        table.fail_header(fmt::format(
            "the quaternion lacks {0}; add that column, or name it, as in 'columns: {{{0}: HEADING}}'",
            part));
    }
  }
}

void note_left_over(const TextTable& table, const PoseColumns& found, Notes& notes) {
  constexpr std::size_t most = 12;
  Words labels;
  for (std::size_t column = 0; column < table.columns().size(); ++column) {
    if (std::ranges::count(found, column, &PoseColumns::value_type::second) == 0)
      labels.push_back(table.label(column));
  }
  if (labels.empty()) return;
  const std::size_t count = labels.size();
  labels.resize(std::min(count, most));
  notes.push_back(fmt::format("{}: left {} unread: {}{}", table.file().string(),
                              mesh_io::counted(std::int64_t(count), "column"), fmt::join(labels, ", "),
                              count > most ? ", ..." : ""));
}

}  // namespace

PoseColumns pose_columns(const TextTable& table, const std::map<std::string, std::string>& chosen,
                         Notes& notes) {
  PoseColumns found;
  add_chosen(table, chosen, found);
  add_named(table, found);
  if (!table.has_header() && chosen.empty()) {
    if (table.columns().size() != 4) {
      table.fail_header(fmt::format(
          "without a header, the order of these {} columns is unknown: a quaternion's w may come first or "
          "last, and angles have several conventions. Add a header such as t,x,y,z,qx,qy,qz,qw, or number "
          "them, as in 'columns: {{t: 1, x: 2, y: 3, z: 4, qx: 5, qy: 6, qz: 7, qw: 8}}'",
          table.columns().size()));
    }
    notes.push_back(table.file().string() + ": it has no header, so its columns are read as t, x, y and z");
    return {{"t", 0}, {"x", 1}, {"y", 2}, {"z", 3}};
  }
  keep_one_orientation(table, chosen, found);
  if (!found.contains("t"))
    table.fail_header("no column is headed t, time or stamp; name that of the time, as in 'columns: {t: 1}'");
  if (found.size() == 1 + found.count("nanoseconds")) {
    table.fail_header(
        "no column is headed x, y, z, qw, roll, pitch, yaw, rx or the like; name those of the pose, as in "
        "'columns: {x: 2, y: 3, z: 4}'");
  }
  note_left_over(table, found, notes);
  return found;
}

}  // namespace lissom
