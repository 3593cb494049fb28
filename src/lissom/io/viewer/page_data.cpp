#include "lissom/io/viewer/page_data.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "lissom/base/version.hpp"
#include "lissom/geometry/mesh.hpp"
#include "lissom/io/viewer/npz_reader.hpp"
#include "lissom/io/viewer/packing.hpp"

namespace lissom {
namespace {

using Json = nlohmann::json;

constexpr int newest_format = 1;
constexpr int deepest_metadata = 64;
constexpr int motion_steps = 65534;
constexpr int field_steps = 4095;
constexpr auto any = NpyArray::any;

Json packed(const std::vector<float>& values) { return {{"type", "float32"}, {"packed", pack(values)}}; }
Json packed(const std::vector<double>& values) { return {{"type", "float64"}, {"packed", pack(values)}}; }
Json packed(const std::vector<Index>& values) { return {{"type", "int32"}, {"packed", pack(values)}}; }
Json packed_floats(const std::vector<double>& values) {
  return packed(std::vector<float>(values.begin(), values.end()));
}
Json packed(const FramePacker& frames) {
  return {{"codes", {{"type", "uint16"}, {"packed", pack(frames.codes())}}},
          {"scales", packed(frames.scales())}};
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

class Converter {
 public:
  Converter(const std::filesystem::path& result, Notes& notes) : file_(result), notes_(notes) {}

  Json convert(const PageOptions& options) {
    Json data;
    data["run"] = read_metadata(file_);
    const std::vector<double> time = finite_numbers(file_.open("time", {any}));
    frames_ = std::ssize(time);
    read_rest_shape();
    choose_frames(options.frame_megabytes);
    data["time"] = packed(time);
    data["stored"] = packed(stored_);
    data["centre"] = {centre_.x, centre_.y, centre_.z};
    data["meshes"].push_back(mesh());
    data["fixtures"] = fixtures();
    data["colliders"] = colliders();
    data["series"]["largest_displacement"] = packed_floats(largest_displacement_);
    for (const char* name : {"kinetic_energy", "elastic_energy", "residual", "iterations", "converged"}) {
      if (file_.has(name)) data["series"][name] = packed_floats(file_.open(name, {frames_}).numbers());
    }
    for (const char* kind : {"force", "normal_force", "friction_force", "torque", "displacement"}) {
      data["vectors"][kind] = vectors(kind);
    }
    return data;
  }

 private:
  void read_rest_shape() {
    rest_ = finite_numbers(file_.open("rest_positions", {any, 3}));
    vertices_ = std::ssize(rest_) / 3;
    if (vertices_ == 0) file_.refuse("array 'rest_positions' is empty, so there is nothing to show");
    Bounds bounds;
    for (std::int64_t v = 0; v < vertices_; ++v) bounds.include(row(rest_, v));
    centre_ = 0.5 * (bounds.min + bounds.max);
    bodies_ = {"body"};
    vertex_body_.assign(vertices_, 0);
    if (file_.has("vertex_body")) {
      bodies_ = file_.open("body_names", {any}).strings();
      vertex_body_ = file_.open("vertex_body", {vertices_}).indices(std::ssize(bodies_));
    }
  }

  void choose_frames(double megabytes) {
    const std::size_t components = 3 + file_.names_under("surface/").size();
    const auto frame_bytes =
        components * (sizeof(std::uint16_t) * vertices_ + 2 * sizeof(double) * bodies_.size());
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
  void append_centred(std::vector<float>& points, const Vec3& point) const {
    for (int axis = 0; axis < 3; ++axis) points.push_back(static_cast<float>(point[axis] - centre_[axis]));
  }

  Json mesh() {
    std::vector<float> rest;
    for (std::int64_t v = 0; v < vertices_; ++v) append_centred(rest, row(rest_, v));
    Json result;
    result["rest"] = packed(rest);
    result["faces"] = packed(file_.open("faces", {any, 3}).indices(vertices_));
    result["bodies"] = bodies_;
    result["vertexBody"] = packed(vertex_body_);
    result["motion"] = motion();
    result["fields"] = Json::array();
    for (const std::string& name : file_.names_under("surface/")) result["fields"].push_back(field(name));
    return result;
  }

  Json motion() {
    NpyArray positions = file_.open("positions", {frames_, vertices_, 3});
    FramePacker packer(vertex_body_, bodies_.size(), 3, motion_steps);
    std::int64_t broken_frames = 0;
    for (std::int64_t frame = 0; frame < frames_; ++frame) {
      std::vector<double> displacement = positions.numbers(3 * vertices_);
      for (std::size_t i = 0; i < rest_.size(); ++i) displacement[i] -= rest_[i];
      ValueRange length;
      for (std::int64_t v = 0; v < vertices_; ++v) length.include(norm(row(displacement, v)));
      largest_displacement_.push_back(length.high);
      broken_frames += !std::ranges::all_of(displacement, [](double value) { return std::isfinite(value); });
      if (is_stored(frame)) packer.add(displacement);
    }
    if (broken_frames > 0) {
      notes_.push_back(fmt::format(
          "{} of the frames hold positions that are not finite; those are drawn at rest", broken_frames));
    }
    return packed(packer);
  }

  /// Its range is that of all frames, so that thinning hides no peak from the legend.
  Json field(const std::string& name) const {
    NpyArray array = file_.open("surface/" + name, {frames_, vertices_});
    FramePacker packer(vertex_body_, bodies_.size(), 1, field_steps);
    ValueRange range;
    for (std::int64_t frame = 0; frame < frames_; ++frame) {
      const std::vector<double> values = array.numbers(vertices_);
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
    const std::vector<double> points = finite_numbers(file_.open("tet_positions", {any, 3}));
    const std::int64_t count = std::ssize(points) / 3;
    std::vector<Index> surface_row(count, -1);
    Index next = 0;
    for (const Index v : file_.open("surface_vertex_indices", {vertices_}).indices(count))
      surface_row[v] = next++;
    for (const std::string& name : names) {
      std::vector<Index> outside;
      std::vector<float> inside;
      for (const Index v : file_.open("fixture/" + name, {any}).indices(count)) {
        if (surface_row[v] >= 0) outside.push_back(surface_row[v]);
        append_centred(inside, row(points, v));
      }
      if (!outside.empty()) inside.clear();
      list.push_back({{"name", name}, {"vertices", packed(outside)}, {"inside", packed(inside)}});
    }
    return list;
  }

  /// A plane as its normal and its offset from the centre; anything else as triangles.
  Json colliders() const {
    Json list = Json::array();
    if (!file_.has("collider_names")) return list;
    for (const std::string& name : file_.open("collider_names", {any}).strings()) {
      const std::string prefix = "collider/" + name + '/';
      if (file_.has(prefix + "normal")) {
        const std::vector<double> normal = finite_numbers(file_.open(prefix + "normal", {3}));
        const double offset = finite_numbers(file_.open(prefix + "offset", {}))[0];
        list.push_back(
            {{"name", name}, {"normal", normal}, {"offset", offset - dot(row(normal, 0), centre_)}});
        continue;
      }
      const std::vector<double> vertices = finite_numbers(file_.open(prefix + "vertices", {any, 3}));
      const std::int64_t count = std::ssize(vertices) / 3;
      std::vector<float> rest;
      for (std::int64_t v = 0; v < count; ++v) append_centred(rest, row(vertices, v));
      list.push_back({{"name", name},
                      {"rest", packed(rest)},
                      {"faces", packed(file_.open(prefix + "faces", {any, 3}).indices(count))},
                      {"round", file_.has(prefix + "radius")},
                      {"outside", file_.open(prefix + "outside", {}).numbers()[0] != 0}});
    }
    return list;
  }

  Json vectors(const std::string& kind) const {
    Json list = Json::array();
    const std::string prefix = kind + "/";
    for (const std::string& name : file_.names_under(prefix)) {
      list.push_back(
          {{"name", name}, {"values", packed_floats(file_.open(prefix + name, {frames_, 3}).numbers())}});
    }
    return list;
  }

  NpzReader file_;
  Notes& notes_;
  std::int64_t frames_ = 0, vertices_ = 0;
  std::vector<Index> stored_;  // the frames that the 3D view holds, ascending
  std::vector<double> rest_, largest_displacement_;
  Vec3 centre_;
  std::vector<std::string> bodies_;
  std::vector<Index> vertex_body_;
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
