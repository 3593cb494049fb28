#include "lissom/io/viewer/page_data.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "lissom/base/version.hpp"
#include "lissom/geometry/mesh.hpp"
#include "lissom/io/viewer/npz_reader.hpp"
#include "lissom/io/viewer/packing.hpp"
#include "lissom/math/lists.hpp"
#include "lissom/model/batch.hpp"
#include "lissom/model/motion.hpp"

namespace lissom {
namespace {

using Json = nlohmann::json;

constexpr int newest_format = 1;
constexpr int deepest_metadata = 64;
constexpr int motion_steps = 65534;
constexpr int field_steps = 4095;
constexpr auto any = NpyArray::any;

template <class Number>
Json packed(const std::vector<Number>& values) {
  const char* kind = std::is_floating_point_v<Number> ? "float" : std::is_signed_v<Number> ? "int" : "uint";
  return {{"type", fmt::format("{}{}", kind, 8 * sizeof(Number))},
          {"packed", pack_bytes(std::as_bytes(std::span(values)), sizeof(Number))}};
}
Json packed(const FramePacker& frames) {
  return {{"codes", packed(frames.codes())}, {"scales", packed(frames.scales())}};
}
Json packed_floats(const std::vector<double>& values) {
  return packed(std::vector<float>(values.begin(), values.end()));
}

std::vector<double> finite_numbers(NpyArray array) {
  std::vector<double> values = array.numbers();
  for (const double value : values) {
    if (!std::isfinite(value)) array.refuse(fmt::format("holds {}; expected finite numbers", value));
  }
  return values;
}

Vec3 row(const std::vector<double>& values, std::size_t index) {
  return {values[3 * index], values[3 * index + 1], values[3 * index + 2]};
}

Field finite_points(NpyArray array) {
  const std::vector<double> values = finite_numbers(std::move(array));
  Field points(values.size() / 3);
  for (std::size_t i = 0; i < points.size(); ++i) points[i] = row(values, i);
  return points;
}

Pose pose_in(const std::vector<double>& positions, const std::vector<double>& orientations,
             std::size_t index) {
  Quaternion turn;
  std::copy_n(&orientations[4 * index], 4, turn.begin());
  return {rotation_of(turn), row(positions, index)};
}

/// The metadata that the page shows, each entry of the type that the page expects.
Json read_metadata(const NpzReader& file) {
  NpyArray array = file.open("metadata_json", {});
  const auto shallow = [&](int depth, Json::parse_event_t, Json&) {
    if (depth > deepest_metadata) array.refuse(fmt::format("nests deeper than {} levels", deepest_metadata));
    return true;
  };
  const Json all = Json::parse(array.strings()[0], shallow, false);
  if (!all.is_object()) array.refuse("is not a JSON object");
  for (const char* key : {"lissom_format", "schema_version"}) {
    if (all.contains(key) && all[key] != newest_format) {
      file.refuse(fmt::format("has {} {}, and Lissom {} reads only {}; use a newer Lissom", key,
                              all[key].dump(), version(), newest_format));
    }
  }
  Json shown = Json::object();
  const auto keep = [&](const char* key, bool (Json::*is_expected)() const noexcept) {
    if (!all.contains(key) || all[key].is_null()) return;
    if (!(all[key].*is_expected)())
      array.refuse(fmt::format("has an unexpected {} as '{}'", all[key].type_name(), key));
    shown[key] = all[key];
  };
  for (const char* key : {"scene", "method", "stopped"}) keep(key, &Json::is_string);
  for (const char* key : {"dt", "tolerance", "num_tets"}) keep(key, &Json::is_number);
  for (const char* key : {"notes", "warnings", "gravity"}) keep(key, &Json::is_array);
  keep("static", &Json::is_boolean);
  return shown;
}

/// Whether the zeros that a body of this kind has in a field mean nothing.
bool lacks_field(const std::string& kind, const std::string& field) {
  if (field == "von_mises" || field == "strain") return kind == "rigid";
  const bool is_of_films = field == "tension" || field == "minor_tension" || field == "limiter_force";
  return is_of_films && (kind == "rigid" || kind == "solid");
}

/// The ends of each edge, once. Corner k of a cell is at (k & 1, k >> 1 & 1, k >> 2).
std::vector<Index> edges_of_cells(const std::vector<Index>& corners) {
  std::vector<std::array<Index, 2>> edges;
  for (std::size_t i = 0; i < corners.size(); ++i) {
    for (const std::size_t along : {1, 2, 4}) {
      if ((i & along) == 0) edges.push_back({corners[i], corners[i + along]});
    }
  }
  keep_distinct(edges);
  std::vector<Index> ends;
  for (const auto& edge : edges) ends.insert(ends.end(), edge.begin(), edge.end());
  return ends;
}

class Converter {
 public:
  Converter(const std::filesystem::path& result, Notes& notes) : file_(result), notes_(notes) {}

  Json convert(const PageOptions& options) {
    Json data;
    data["run"] = read_metadata(file_);
    const std::vector<double> time = finite_numbers(file_.open("time", {any}));
    frames_ = std::ssize(time);
    read_rest_shape();
    find_carriers();
    choose_frames(options.frame_megabytes);
    data["time"] = packed(time);
    data["stored"] = packed(stored_);
    data["centre"] = {centre_.x, centre_.y, centre_.z};
    data["mesh"] = mesh();
    data["fixtures"] = fixtures();
    data["colliders"] = colliders();
    data["carriers"] = Json::array();
    for (const std::string& prefix : carriers_) data["carriers"].push_back(carrier(prefix));
    data["series"]["largest_displacement"] = packed_floats(largest_displacement_);
    for (const char* name : {"kinetic_energy", "elastic_energy", "stored_energy", "work", "damping_loss",
                             "friction_loss", "damage_loss", "time_step_loss", "residual", "iterations",
                             "converged", "penetration", "truncation_fraction"}) {
      if (file_.has(name)) data["series"][name] = packed_floats(file_.open(name, {frames_}).numbers());
    }
    for (const char* kind : {"force", "normal_force", "friction_force", "torque", "displacement",
                             "collider_force", "collider_torque", "position"}) {
      data["vectors"][kind] = readouts(kind, {frames_, 3});
    }
    data["vectors"]["orientation"] = readouts("orientation", {frames_, 4});
    for (const char* kind : {"carrier_edge_ratio", "tet_edge_ratio", "inverted_cells", "inverted_tets"})
      data["vectors"][kind] = readouts(kind, {frames_});
    for (const TermKind* kind : term_kinds()) {
      for (const TermKind::Output& output : kind->outputs) {
        if (output.width > 1) continue;
        const std::string name(output.name);
        data["vectors"][name] = readouts(name, {frames_});
        data["charts"][std::string(kind->title)].push_back(std::array{name, std::string(output.label)});
      }
    }
    return data;
  }

 private:
  void read_rest_shape() {
    rest_ = finite_points(file_.open(surface_ + "rest_positions", {any, 3}));
    vertices_ = std::ssize(rest_);
    if (vertices_ == 0) file_.refuse("array 'rest_positions' is empty, so there is nothing to show");
    const Bounds bounds = bounds_of(rest_);
    centre_ = 0.5 * (bounds.min + bounds.max);
    bodies_ = {"body"};
    vertex_body_.assign(vertices_, 0);
    if (file_.has("vertex_body")) {
      bodies_ = file_.open("body_names", {any}).strings();
      vertex_body_ = file_.open(surface_ + "vertex_body", {vertices_}).indices(std::ssize(bodies_));
    }
    kinds_.resize(bodies_.size());
    if (file_.has("body_kinds")) kinds_ = file_.open("body_kinds", {std::ssize(bodies_)}).strings();
  }

  void find_carriers() {
    for (const std::string& name : file_.names_under("carrier/")) {
      const std::string body = name.substr(0, name.rfind('/'));
      if (std::ranges::find(bodies_, body) == bodies_.end())
        file_.refuse(fmt::format("array 'carrier/{}' belongs to none of the bodies in 'body_names'", name));
      carriers_.insert("carrier/" + body + '/');
    }
  }

  void choose_frames(double megabytes) {
    const std::size_t components = 3 + file_.names_under(surface_ + "surface/").size();
    const auto bytes_for = [](std::size_t points, std::size_t bodies) {
      return sizeof(std::uint16_t) * points + 2 * sizeof(double) * bodies;
    };
    std::size_t frame_bytes = components * bytes_for(vertices_, bodies_.size());
    for (const std::string& prefix : carriers_)
      frame_bytes += 3 * bytes_for(file_.open(prefix + "rest_positions", {any, 3}).shape()[0], 1);
    const double room = std::max(2.0, megabytes * 1e6 / static_cast<double>(frame_bytes));
    const auto count = static_cast<std::int64_t>(std::min(room, static_cast<double>(frames_)));
    for (std::int64_t i = 0; i < count; ++i) {
      stored_.push_back(static_cast<Index>(i * (frames_ - 1) / std::max<std::int64_t>(1, count - 1)));
    }
    if (count == frames_) return;
    notes_.push_back(
        fmt::format("the 3D view holds {} of the {} frames, to stay within {:g} MB (--frame-megabytes); the "
                    "plots hold all",
                    count, frames_, megabytes));
  }

  bool is_stored(std::int64_t frame) const { return std::ranges::binary_search(stored_, frame); }

  /// Single precision is enough once the centre is taken off.
  Json packed_centred(const Field& points) const {
    std::vector<float> coordinates;
    for (const Vec3& point : points) {
      for (int axis = 0; axis < 3; ++axis)
        coordinates.push_back(static_cast<float>(point[axis] - centre_[axis]));
    }
    return packed(coordinates);
  }

  Json mesh() {
    Json result;
    result["rest"] = packed_centred(rest_);
    result["faces"] = packed(file_.open(surface_ + "faces", {any, 3}).indices(vertices_));
    result["bodies"] = bodies_;
    result["vertexBody"] = packed(vertex_body_);
    FramePacker packer(vertex_body_, bodies_.size(), 3, motion_steps);
    largest_displacement_ = pack_motion(surface_ + "positions", rest_, packer);
    result["motion"] = packed(packer);
    result["fields"] = Json::array();
    for (const std::string& name : file_.names_under(surface_ + "surface/"))
      result["fields"].push_back(field(name));
    return result;
  }

  /// Returns each frame's largest displacement.
  std::vector<double> pack_motion(const std::string& name, const Field& rest, FramePacker& packer) {
    const std::int64_t points = std::ssize(rest);
    NpyArray positions = file_.open(name, {frames_, points, 3});
    std::vector<double> largest;
    std::int64_t broken_frames = 0;
    for (std::int64_t frame = 0; frame < frames_; ++frame) {
      std::vector<double> displacement = positions.numbers(3 * points);
      for (std::size_t i = 0; i < displacement.size(); ++i) displacement[i] -= rest[i / 3][int(i % 3)];
      ValueRange length;
      for (std::int64_t v = 0; v < points; ++v) length.include(norm(row(displacement, v)));
      largest.push_back(length.high);
      broken_frames += !std::ranges::all_of(displacement, [](double value) { return std::isfinite(value); });
      if (is_stored(frame)) packer.add(displacement);
    }
    if (broken_frames > 0) {
      notes_.push_back(fmt::format("{} of the frames hold {} that are not finite; those are drawn at rest",
                                   broken_frames, name));
    }
    return largest;
  }

  Json carrier(const std::string& prefix) {
    const Field rest = finite_points(file_.open(prefix + "rest_positions", {any, 3}));
    if (rest.empty())
      file_.refuse(fmt::format("array '{}rest_positions' is empty; expected corners", prefix));
    const std::vector<Index> one_body(rest.size(), 0);
    const std::vector<Index> cells = file_.open(prefix + "cells", {any, 8}).indices(std::ssize(one_body));
    FramePacker packer(one_body, 1, 3, motion_steps);
    pack_motion(prefix + "positions", rest, packer);
    return {
        {"rest", packed_centred(rest)}, {"edges", packed(edges_of_cells(cells))}, {"motion", packed(packer)}};
  }

  /// Its range is that of all frames, so that thinning hides no peak from the legend.
  Json field(const std::string& name) const {
    NpyArray array = file_.open(surface_ + "surface/" + name, {frames_, vertices_});
    FramePacker packer(vertex_body_, bodies_.size(), 1, field_steps);
    ValueRange range;
    std::vector<bool> is_grey;
    for (const std::string& kind : kinds_) is_grey.push_back(lacks_field(kind, name));
    for (std::int64_t frame = 0; frame < frames_; ++frame) {
      std::vector<double> values = array.numbers(vertices_);
      for (std::int64_t v = 0; v < vertices_; ++v) {
        if (is_grey[vertex_body_[v]]) values[v] = std::numeric_limits<double>::quiet_NaN();
      }
      for (const double value : values) range.include(value);
      if (is_stored(frame)) packer.add(values);
    }
    if (range.low > range.high) range = {0, 0};
    return {{"name", name}, {"low", range.low}, {"high", range.high}, {"frames", packed(packer)}};
  }

  /// Each fixture's surface vertices; for one that has none, the rest positions of those inside.
  Json fixtures() const {
    Json list = Json::array();
    const std::vector<std::string> names = file_.names_under("fixture/");
    if (names.empty()) return list;
    const Field points = finite_points(file_.open("tet_positions", {any, 3}));
    const std::int64_t count = std::ssize(points);
    std::vector<Index> surface_row(count, -1);
    const std::vector<Index> given =
        file_.open("surface_vertex_indices", {surface_.empty() ? vertices_ : any}).indices(count);
    const std::vector<Index> rows = surface_.empty()
                                        ? std::vector<Index>()
                                        : file_.open("fine/rows", {std::ssize(given)}).indices(vertices_);
    for (std::size_t i = 0; i < given.size(); ++i) surface_row[given[i]] = rows.empty() ? Index(i) : rows[i];
    for (const std::string& name : names) {
      std::vector<Index> outside;
      Field inside;
      for (const Index v : file_.open("fixture/" + name, {any}).indices(count)) {
        if (surface_row[v] >= 0) outside.push_back(surface_row[v]);
        inside.push_back(points[v]);
      }
      if (!outside.empty()) inside.clear();
      list.push_back({{"name", name}, {"vertices", packed(outside)}, {"inside", packed_centred(inside)}});
    }
    return list;
  }

  Json colliders() const {
    Json list = Json::array();
    if (!file_.has("collider_names")) return list;
    for (const std::string& name : file_.open("collider_names", {any}).strings()) {
      const std::string prefix = "collider/" + name + '/';
      const bool moves = file_.has(prefix + "start_position");
      const Pose start = moves ? pose_in(finite_numbers(file_.open(prefix + "start_position", {3})),
                                         finite_numbers(file_.open(prefix + "start_orientation", {4})), 0)
                               : Pose();
      Json& collider = list.emplace_back(collider_shape(prefix, start));
      collider["name"] = name;
      if (moves) collider["poses"] = packed(collider_poses(name, start));
    }
    return list;
  }

  /// Where it starts. A plane as its normal and its offset from the centre; anything else as triangles.
  Json collider_shape(const std::string& prefix, const Pose& start) const {
    if (file_.has(prefix + "normal")) {
      const Vec3 normal = start.rotation * finite_points(file_.open(prefix + "normal", {3}))[0];
      const double offset = finite_numbers(file_.open(prefix + "offset", {}))[0];
      return {{"normal", {normal.x, normal.y, normal.z}},
              {"offset", offset + dot(normal, start.shift - centre_)}};
    }
    Field vertices = finite_points(file_.open(prefix + "vertices", {any, 3}));
    std::ranges::transform(vertices, vertices.begin(), start);
    return {{"rest", packed_centred(vertices)},
            {"faces", packed(file_.open(prefix + "faces", {any, 3}).indices(std::ssize(vertices)))},
            {"round", file_.has(prefix + "radius")},
            {"outside", file_.open(prefix + "outside", {}).numbers()[0] != 0}};
  }

  /// For each stored frame, the motion since the start, about the centre: a matrix's columns, and then a
  /// shift.
  std::vector<double> collider_poses(const std::string& name, const Pose& start) const {
    const std::vector<double> positions = finite_numbers(file_.open("position/" + name, {frames_, 3}));
    const std::vector<double> orientations = finite_numbers(file_.open("orientation/" + name, {frames_, 4}));
    std::vector<double> numbers;
    for (const Index frame : stored_) {
      const Pose pose = pose_in(positions, orientations, frame);
      const Mat3 turn = pose.rotation * transposed(start.rotation);
      for (const Vec3& part : {turn.x, turn.y, turn.z, pose.shift + turn * (centre_ - start.shift) - centre_})
        numbers.insert(numbers.end(), {part.x, part.y, part.z});
    }
    return numbers;
  }

  Json readouts(const std::string& kind, std::initializer_list<std::int64_t> shape) const {
    Json list = Json::array();
    const std::string prefix = kind + "/";
    for (const std::string& name : file_.names_under(prefix)) {
      list.push_back({{"name", name}, {"values", packed_floats(file_.open(prefix + name, shape).numbers())}});
    }
    return list;
  }

  NpzReader file_;
  Notes& notes_;
  std::string surface_ = file_.has("fine/positions") ? "fine/" : "";  // how the names of its arrays begin
  std::int64_t frames_ = 0, vertices_ = 0;
  std::vector<Index> stored_;  // the frames that the 3D view holds, ascending
  Field rest_;
  std::vector<double> largest_displacement_;
  Vec3 centre_;
  std::vector<std::string> bodies_, kinds_;
  std::vector<Index> vertex_body_;
  std::set<std::string> carriers_;  // how the names of each one's arrays begin
};

}  // namespace

std::string page_data(const std::filesystem::path& result, const PageOptions& options, Notes& notes) {
  Json data = Converter(result, notes).convert(options);
  data["title"] = result.stem().string();
  data["version"] = version();
  data["notes"] = notes;
  return data.dump(-1, ' ', true, Json::error_handler_t::replace);
}

}  // namespace lissom
