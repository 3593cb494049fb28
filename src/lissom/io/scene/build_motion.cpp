#include <fmt/format.h>

#include "lissom/io/scene/build.hpp"
#include "lissom/io/scene/check_document.hpp"
#include "lissom/io/scene/hints.hpp"
#include "lissom/io/table/pose_columns.hpp"
#include "lissom/io/table/poses.hpp"

namespace lissom::scene {
namespace {

/// A run starts from the pose at time 0.
void demand_start(const Node& expression) {
  if (std::isfinite(expression_of(expression)(0))) return;
  expression.fail(expression.shown() + " is not finite at t = 0, where the collider starts");
}

PoseOptions options_of(const Node& motion, const Scene& scene) {
  PoseOptions options{.run_end = scene.solver.dt * scene.run.steps};
  if (const Node* columns = motion.find("columns")) {
    for (const Node& column : columns->children) {
      if (std::ranges::count(pose_parts, column.key) == 0)
        column.fail(no_such("part of a pose", column.key, {pose_parts.begin(), pose_parts.end()}));
      options.columns[column.key] = column.text;
    }
  }
  if (const Node* scale = motion.find("length_scale")) options.length_scale = scale->number();
  if (const Node* unit = motion.find("time_unit")) options.time_unit = unit->text;
  if (const Node* rate = motion.find("rate")) options.rate = rate->number();
  if (const Node* start = motion.find("start")) options.start = start->number();
  if (const Node* degrees = motion.find("degrees")) options.degrees = degrees->boolean();
  return options;
}

/// The point that a relative record describes: by default where a mesh file's origin was placed.
Vec3 pivot_of(const Node& entry, const Collider& collider) {
  if (const Node* center = entry["motion"].find("center")) return center->vector();
  return entry["kind"].text == "mesh" ? entry["translate"].vector() : middle_of(collider);
}

/// The changes since time 0, in the world's axes, applied at `pivot`. Between two rows it is the origin that
/// moves straight, so a turn is cut into pieces, in which the pivot strays by under 3e-6 of its distance from
/// there.
std::vector<RecordedPose> relative_to_start(const Motion& record, const Vec3& pivot) {
  constexpr double most_degrees = 0.25;
  const Pose start = record.at(0);
  std::vector<RecordedPose> rows;
  const auto add = [&](double time) {
    const Pose pose = record.at(time);
    const Mat3 turn = pose.rotation * transposed(start.rotation);
    if (rows.empty() || time > rows.back().time)
      rows.push_back({time, pose.shift - start.shift + pivot - turn * pivot, quaternion_of(turn)});
  };
  double last = record.recorded.front().time;
  for (const RecordedPose& row : record.recorded) {
    const int pieces =
        pivot == Vec3() ? 1 : int(std::ceil(record.degrees_between(last, row.time) / most_degrees));
    for (int piece = 1; piece < pieces; ++piece) add(std::lerp(last, row.time, double(piece) / pieces));
    add(last = row.time);
  }
  return rows;
}

void note_span(const Node& path, std::span<const RecordedPose> rows, Scene& scene) {
  const double first = rows.front().time, last = rows.back().time, dt = scene.solver.dt,
               end = dt * scene.run.steps;
  const auto note = [&](const std::string& remark) { scene.notes.push_back(path.label() + ": " + remark); };
  if (first > dt)
    note(fmt::format(
        "the record begins at t = {:g}, and the collider rests until then; 'start' moves it in time", first));
  if (last < end - 0.5 * dt)
    note(fmt::format("the record ends at t = {:g} and the run at {:g}; the collider rests in between", last,
                     end));
  Bounds reach;
  for (const RecordedPose& row : rows) reach.include(row.position);
  const double size = norm(bounds_of(scene.model.rest).size());
  if (norm(reach.size()) > 100 * size)
    note(
        fmt::format("its positions span {:g} and the bodies only {:g}; if they are in millimetres, give "
                    "'length_scale: 0.001'",
                    norm(reach.size()), size));
}

std::vector<RecordedPose> recorded_in(const Node& motion, const std::filesystem::path& folder, Scene& scene) {
  const PoseOptions options = options_of(motion, scene);
  const Node& path = motion["path"];
  const std::filesystem::path& file = scene.tables.emplace_back(named_file(path, folder));
  std::vector<RecordedPose> rows = blaming(path, [&] { return read_poses(file, options, scene.notes); });
  note_span(path, rows, scene);
  return rows;
}

}  // namespace

Rotation turn_of(const Node& rotate) {
  return {rotate["axis"].direction(), rotate["center"].vector(), expression_of(rotate["degrees"])};
}

Motion motion_of(const Node& entry, const Collider& collider, const Site& site) {
  const Node& motion = entry["motion"];
  Motion built;
  if (motion.find("path") != nullptr) {
    built.recorded = recorded_in(motion, site.folder, site.scene);
    if (motion["relative"].boolean()) built.recorded = relative_to_start(built, pivot_of(entry, collider));
  }
  std::ranges::for_each(motion["translate"].children, demand_start);
  std::ranges::transform(motion["translate"].children, built.translate.begin(), expression_of);
  if (const Node* rotate = motion.find("rotate")) {
    demand_start((*rotate)["degrees"]);
    built.rotation = turn_of(*rotate);
  }
  return built;
}

}  // namespace lissom::scene
