#include "lissom/io/table/pose_columns.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace lissom {
namespace {

using Column = TextTable::Column;

bool is_taken(const PoseColumns& found, const Column& column) {
  return std::ranges::any_of(found, [&](const auto& entry) { return entry.second.index == column.index; });
}

/// The free columns that are headed as each part, in order. What is measured beats what is commanded, and
/// pos_x beats gaze_y, lest two points be mixed. A column with odd words or units yields only to its like.
std::multimap<std::string, Column> candidates_in(const TextTable& table, const PoseColumns& found) {
  const bool has_w = found.contains("qw") || std::ranges::count(table.columns(), "rotw", &Column::part) > 0;
  std::multimap<std::pair<int, bool>, std::tuple<std::string, std::string, Column>> ranked;
  for (const Column& column : table.columns()) {
    std::string part = column.part == "stamp" ? "t" : column.part;
    if (part.starts_with("rot")) part.replace(0, 3, has_w ? "q" : "r");
    if (std::ranges::count(pose_parts, part) == 0 || is_taken(found, column)) continue;
    const std::string kind = part == "t" ? "time" : part.size() == 1 ? "length" : "angle";
    const bool is_odd = column.has_tail || (!column.unit.empty() && table::size_of(column.unit, kind) == 0);
    const int rank = int(column.is_secondary) + int(column.is_vague && kind == "length");
    ranked.insert({{rank, is_odd}, {part, kind, column}});
  }
  std::map<std::string, int> best;  // the rank of each kind, and the oddness of each part
  std::multimap<std::string, Column> candidates;
  for (const auto& [flaws, entry] : ranked) {
    const auto& [part, kind, column] = entry;
    if (best.emplace(kind, flaws.first).first->second == flaws.first &&
        best.emplace(part, flaws.second).first->second == int(flaws.second))
      candidates.emplace(part, column);
  }
  return candidates;
}

void refuse_lettered_turns(const TextTable& table) {
  const PoseParts angles{"roll", "pitch", "yaw"}, quaternion{"qw", "qx", "qy", "qz"};
  const std::tuple<PoseParts, PoseParts, const char*> conventions[]{
      {{"c", "b", "a"}, angles, "KUKA's angles"},
      {{"w", "p", "r"}, angles, "Fanuc's angles"},
      {{"r", "p", "y"}, angles, "ROS's angles"},
      {{"phi", "theta", "psi"}, angles, "an aircraft's angles"},
      {{"q0", "q1", "q2", "q3"}, quaternion, "a quaternion with w first"},
      {{"q1", "q2", "q3", "q4"}, quaternion, "a quaternion with w first, as ABB's"},
      {{"w", "x", "y", "z"}, quaternion, "a quaternion"}};
  PoseColumns lettered;
  for (const Column& column : table.columns()) lettered[column.part] = column;
  if (lettered.contains("q5")) lettered.erase("q1");  // they are joints
  for (const auto& [letters, parts, meaning] : conventions) {
    if (std::ranges::all_of(letters, [&](const std::string& one) { return lettered.contains(one); }))
      table.fail("{} may be an orientation; give {} if they are {}, or 'columns: {{roll: none}}'",
                 fmt::join(letters, ", "), columns_key(lettered, letters, parts), meaning);
  }
}

/// Of several orientations it takes the one that the user speaks of, or else the first.
void add_named(const TextTable& table, const std::map<std::string, std::string>& chosen, PoseColumns& found) {
  const auto candidates = candidates_in(table, found);
  const auto turn_in = [](const auto& map) {
    for (PoseParts parts :
         {PoseParts{"qw", "qx", "qy", "qz"}, {"roll", "pitch", "yaw"}, {"rx", "ry", "rz"}}) {
      if (std::ranges::any_of(parts, [&](const std::string& part) { return map.contains(part); }))
        return parts;
    }
    return PoseParts();
  };
  const PoseParts turn = turn_in(chosen).empty() ? turn_in(candidates) : turn_in(chosen);
  for (const PoseParts& parts : {PoseParts{"t"}, {"x", "y", "z"}, turn}) {
    std::string doubt;
    for (const std::string& part : parts) {
      const auto [first, end] = candidates.equal_range(part);
      if (part[0] == 'q' && !found.contains(part) && (first == end || chosen.contains(part)))
        table.fail("the quaternion lacks {0}; name its column, as in 'columns: {{{0}: HEADING}}'", part);
      if (first == end || chosen.contains(part)) continue;
      const Column &column = found[part] = first->second, &rival = std::prev(end)->second;
      if (column.has_tail) doubt = fmt::format("column {} may hold {}, or none", column.label, part);
      if (rival.index != column.index && part != "t")  // of several clocks the first counts
        doubt = fmt::format("both column {} and column {} may hold {}", column.label, rival.label, part);
    }
    if (!doubt.empty()) table.fail("{}; choose, as in {}", doubt, columns_key(found, parts, parts));
  }
  if (turn.empty()) refuse_lettered_turns(table);
}

/// Whether `fine` holds the parts of a second that the whole numbers of `whole` lack, as usec beside sec
/// does.
bool is_fraction(const TextTable& table, const Column& whole, const Column& fine) {
  const long double size = table::size_of(fine.unit, "time");
  return size > 0 && size < 1 && !fine.part.empty() && whole.kind == "time" &&
         std::ranges::all_of(table.values(whole),
                             [](long double time) { return time == std::floor(time); }) &&
         std::ranges::max(table.values(fine)) < std::round(1 / size);
}

}  // namespace

std::string columns_key(const PoseColumns& found, const PoseParts& own, const PoseParts& parts) {
  PoseParts pairs;
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (found.contains(own[i])) pairs.push_back(fmt::format("{}: {}", parts[i], found.at(own[i]).index + 1));
  }
  return fmt::format("'columns: {{{}}}'", fmt::join(pairs, ", "));
}

PoseColumns pose_columns(const TextTable& table, const std::map<std::string, std::string>& chosen,
                         bool needs_pose) {
  const std::vector<Column>& all = table.columns();
  if (!table.has_header() && chosen.empty()) {
    if (all.size() == 4) return {{"t", all[0]}, {"x", all[1]}, {"y", all[2]}, {"z", all[3]}};
    table.fail(
        "without a header, the order of the columns is unknown; add one, or number them, as in 'columns: "
        "{{t: 1, x: 2, y: 3, z: 4, qx: 5, qy: 6, qz: 7, qw: 8}}'");
  }
  PoseColumns found;
  for (const auto& [part, name] : chosen) {
    if (name == "none") continue;
    if (is_taken(found, table.find(name)))
      table.fail("column {} is chosen twice; give {} its own", name, part);
    found[part] = table.find(name);
  }
  add_named(table, chosen, found);
  if (!found.contains("t"))
    table.fail(
        "no heading shows the time; name it, as in 'columns: {{t: 1}}', and give the 'rate' of frames");
  if (needs_pose && found.size() == 1 + found.count("nanoseconds"))
    table.fail("no heading shows a pose; name its columns, as in 'columns: {{x: 2, y: 3, z: 4}}'");
  Column& time = found["t"];
  if (chosen.contains("nanoseconds") || time.index + 1 == all.size()) return found;
  Column next = all[time.index + 1];
  if (is_fraction(table, next, time)) std::swap(time, next);
  if (is_fraction(table, time, next)) found["nanoseconds"] = next;
  return found;
}

}  // namespace lissom
