// diff-vbd's NPZ, with our arrays after its own.
#include "lissom/io/result/collider_mesh.hpp"
#include "lissom/io/result/element_fields.hpp"
#include "lissom/io/result/format.hpp"
#include "lissom/io/result/metadata.hpp"
#include "lissom/io/result/npz_archive.hpp"
#include "lissom/sim/outputs.hpp"

namespace lissom {
namespace {

/// The pose at time 0 of a collider that moves, and the exact shape of one that is no mesh.
void add_collider_shape(const Collider& collider, const std::string& prefix, std::vector<Array>& arrays) {
  using Shape = Collider::Shape;
  const auto add = [&](const char* name, const std::vector<double>& values, Scalar type = Scalar::float64) {
    arrays.push_back(value_array(prefix + name, type, {}, values.size(), values));
  };
  const auto add_vector = [&](const char* name, const Vec3& value) {
    add(name, {value.x, value.y, value.z});
  };
  if (collider.motion) {
    const Pose start = collider.pose_at(0);
    const Quaternion turn = quaternion_of(start.rotation);
    add_vector("start_position", start.shift);
    add("start_orientation", {turn.begin(), turn.end()});
  }
  if (collider.shape == Shape::plane) {
    add_vector("normal", collider.normal);
    add("offset", {collider.offset});
    return;
  }
  add("outside", {double(!collider.is_container && collider.shape != Shape::hollow_sphere)}, Scalar::boolean);
  if (collider.shape == Shape::mesh) return;
  add_vector(collider.shape == Shape::capsule ? "from" : "center", collider.center);
  if (collider.shape == Shape::capsule) add_vector("to", collider.end);
  add("radius", {collider.radius});
}

Array readout_array(const PartialFile& partial, const Readout& readout) {
  return computed_array(
      readout.name, readout.type, {partial.frames()}, readout.width,
      [&](std::size_t frame, std::span<double> values) { partial.read_row(frame, readout.column, values); });
}

std::vector<double> lengths_of(std::span<const double> vectors) {
  std::vector<double> lengths(vectors.size() / 3);
  for (std::size_t i = 0; i < lengths.size(); ++i)
    lengths[i] = norm(Vec3{vectors[3 * i], vectors[3 * i + 1], vectors[3 * i + 2]});
  return lengths;
}

/// An array that lies ready in each frame's payload.
Array payload_array(const PartialFile& partial, Array one_frame, std::size_t offset) {
  const std::size_t size = one_frame.byte_count();
  one_frame.shape.insert(one_frame.shape.begin(), partial.frames());
  one_frame.pieces = partial.frames();
  one_frame.append_piece = [&partial, offset, size](std::size_t frame, std::string& bytes) {
    bytes.resize(bytes.size() + size);
    partial.read_payload(frame, offset, std::span(bytes).last(size));
  };
  return one_frame;
}

/// A field of the state that is kept for some vertices.
struct KeptField {
  std::string name;
  Field State::*field;
  bool is_of_all;  ///< the bodies' vertices, or else the surface's
};

/// A payload holds the surface's positions and its fields as they will be stored, and then every
/// position if the stress of each frame is wanted, which is far smaller than the stress itself.
class NpzFormat : public Format {
 public:
  NpzFormat(const Scene& scene, std::vector<KeptField> kept, ArrayUser use)
      : model_(scene.model),
        kept_(std::move(kept)),
        use_(std::move(use)),
        real_(real_type(scene.solver.precision)),
        element_frames_(scene.run.element_frames),
        surface_(scene.model),
        vertex_fields_(vertex_fields_of(scene.model)),
        tets_{.tets = all_indices(model_.tets.size())},
        faces_{.faces = all_indices(has_films(model_) ? model_.faces.size() : 0)} {
    const auto add_field = [&](std::string_view name) {
      fields_.push_back({"surface/" + std::string(name), Scalar::float32, {surface_size()}});
    };
    std::ranges::for_each(surface_.names(), add_field);
    add_field("speed");
    for (const VertexField& field : vertex_fields_) {
      if (field.width > 1)
        fields_.push_back({std::string(field.name), Scalar::float32, {surface_size(), field.width}});
      add_field(field.name);
    }
    for (const KeptField& one : kept_)
      fields_.push_back({one.name, real_, {one.is_of_all ? model_.body_vertex_count() : surface_size(), 3}});
    for (const Carrier& carrier : model_.carriers)
      fields_.push_back({prefix_of(carrier) + "positions", real_, {std::size_t(carrier.corners.size()), 3}});
  }

  std::size_t payload_size() const override {
    return field_offset(fields_.size()) +
           (element_frames_ == ElementFrames::all ? bytes_of(model_.rest).size() : 0);
  }

  void append_payload(const Frame& frame, std::string& payload) override {
    const State& state = frame.state;
    std::vector<double> speed;
    for (const Index vertex : surface_.vertices()) speed.push_back(norm(state.velocity[vertex]));
    append_points(state.position, false, payload);
    append_as(Scalar::float32, surface_.at(state.position), payload);
    append_as(Scalar::float32, speed, payload);
    for (const VertexField& field : vertex_fields_) {
      const std::vector<double> values = values_of(field, frame.report, surface_.vertices());
      append_as(Scalar::float32, values, payload);
      if (field.width > 1) append_as(Scalar::float32, lengths_of(values), payload);
    }
    for (const KeptField& one : kept_) append_points(state.*one.field, one.is_of_all, payload);
    for (const Carrier& carrier : model_.carriers)
      append_as(real_, coordinates_of(corners_of(carrier, state.position)), payload);
    if (element_frames_ == ElementFrames::all) payload += bytes_of(state.position);
    if (element_frames_ == ElementFrames::last) *last_position_ = state.position;
  }

  void serialise(Archive& archive) override {
    if (element_frames_ != ElementFrames::last) return;
    last_position_->resize(model_.rest.size());
    archive.block(std::span(*last_position_));
  }

  void write(const StoredRun& run) const override {
    std::vector<Array> arrays{payload_array(run.partial, {"positions", real_, {surface_size(), 3}}, 0),
                              readout_array(run.partial, run.readouts.front())};
    add_mesh(arrays);
    arrays.push_back(text_array("metadata_json", {}, {metadata_json(run)}));
    add_parts(arrays);
    add_carriers(arrays);
    const std::vector<Mesh> meshes = collider_meshes(model_.contact.colliders, bounds_of(model_.rest));
    if (!meshes.empty()) add_colliders(meshes, arrays);
    for (const Readout& readout : run.readouts.subspan(1))
      arrays.push_back(readout_array(run.partial, readout));
    for (std::size_t i = 0; i < fields_.size(); ++i)
      arrays.push_back(payload_array(run.partial, fields_[i], field_offset(i)));
    add_elements(run, arrays);
    use_(arrays);
  }

 private:
  std::size_t surface_size() const { return surface_.vertices().size(); }

  std::string prefix_of(const Carrier& carrier) const {
    return "carrier/" + model_.bodies[carrier.body].name + '/';
  }
  static std::span<const Vec3> corners_of(const Carrier& carrier, const Field& field) {
    return std::span(field).subspan(carrier.corners.begin, carrier.corners.size());
  }

  void append_points(std::span<const Vec3> field, bool is_of_all, std::string& payload) const {
    if (is_of_all) return append_as(real_, coordinates_of(field.first(model_.body_vertex_count())), payload);
    Field points;
    for (const Index vertex : surface_.vertices()) points.push_back(field[vertex]);
    append_as(real_, coordinates_of(points), payload);
  }

  std::size_t field_offset(std::size_t field) const {
    std::size_t offset = surface_size() * 3 * size_of(real_);
    for (const Array& earlier : std::span(fields_).first(field)) offset += earlier.byte_count();
    return offset;
  }

  void add_mesh(std::vector<Array>& arrays) const {
    arrays.push_back(computed_array("faces", Scalar::int32, {model_.faces.size()}, 3,
                                    [this](std::size_t face, std::span<double> rows) {
                                      for (int i = 0; i < 3; ++i)
                                        rows[i] = surface_.row_of(model_.faces[face][i]);
                                    }));
    arrays.push_back(computed_array("rest_positions", real_, {surface_size()}, 3,
                                    [this](std::size_t row, std::span<double> point) {
                                      for (int i = 0; i < 3; ++i)
                                        point[i] = model_.rest[surface_.vertices()[row]][i];
                                    }));
    arrays.push_back(index_array("surface_vertex_indices", {surface_size()}, bytes_of(surface_.vertices())));
    arrays.push_back(
        point_array("tet_positions", real_, std::span(model_.rest).first(model_.body_vertex_count())));
    arrays.push_back(index_array("tets", {model_.tets.size(), 4}, bytes_of(model_.tets)));
  }

  void add_parts(std::vector<Array>& arrays) const {
    std::vector<std::string> names, kinds;
    for (const Body& body : model_.bodies) {
      names.push_back(body.name);
      kinds.emplace_back(body_kind_names[std::size_t(body.kind)]);
    }
    arrays.push_back(text_array("body_names", {names.size()}, names));
    arrays.push_back(text_array("body_kinds", {kinds.size()}, kinds));
    arrays.push_back(computed_array("vertex_body", Scalar::int32, {surface_size()}, 1,
                                    [this](std::size_t row, std::span<double> body) {
                                      body[0] = model_.body_index_of(surface_.vertices()[row]);
                                    }));
    for (const Fixture& fixture : model_.fixtures) {
      arrays.push_back(
          index_array("fixture/" + fixture.name, {fixture.vertices.size()}, bytes_of(fixture.vertices)));
    }
  }

  void add_carriers(std::vector<Array>& arrays) const {
    for (const Carrier& carrier : model_.carriers) {
      arrays.push_back(
          point_array(prefix_of(carrier) + "rest_positions", real_, corners_of(carrier, model_.rest)));
      arrays.push_back(computed_array(prefix_of(carrier) + "cells", Scalar::int32, {carrier.cells.size()}, 8,
                                      [&](std::size_t cell, std::span<double> row) {
                                        std::ranges::copy(carrier.cells[cell].corners, row.begin());
                                      }));
    }
  }

  /// The arrays are views of `meshes`.
  void add_colliders(std::span<const Mesh> meshes, std::vector<Array>& arrays) const {
    std::vector<std::string> names, kinds;
    for (const Collider& collider : model_.contact.colliders) {
      const Mesh& mesh = meshes[names.size()];
      names.push_back(collider.name);
      kinds.emplace_back(shape_names[std::size_t(collider.shape)]);
      const std::string prefix = "collider/" + collider.name + '/';
      arrays.push_back(point_array(prefix + "vertices", real_, mesh.vertices));
      arrays.push_back(index_array(prefix + "faces", {mesh.triangles.size(), 3}, bytes_of(mesh.triangles)));
      add_collider_shape(collider, prefix, arrays);
    }
    arrays.push_back(text_array("collider_names", {names.size()}, names));
    arrays.push_back(text_array("collider_kinds", {kinds.size()}, kinds));
  }

  void add_elements(const StoredRun& run, std::vector<Array>& arrays) const {
    const std::size_t frames = run.partial.frames();
    const bool is_all = element_frames_ == ElementFrames::all;
    const std::size_t count =
        is_all ? frames : std::size_t(element_frames_ == ElementFrames::last && frames > 0);
    arrays.push_back(
        computed_array("element_frames", Scalar::int32, {count}, 1,
                       [=](std::size_t i, std::span<double> frame) { frame[0] = frames - count + i; }));
    const auto add = [&](const Elements& elements, const std::string& prefix) {
      const std::vector<Array> of_last = element_arrays(model_, elements, last_position_, real_);
      for (std::size_t which = 0; which < of_last.size(); ++which) {
        const auto layer = [this, &run, &elements, is_all, which](std::size_t frame) {
          const std::size_t offset = field_offset(fields_.size());
          const auto position = is_all ? std::make_shared<Field>(run.field(frame, offset)) : last_position_;
          return element_arrays(model_, elements, position, real_)[which];
        };
        arrays.push_back(stacked_array(of_last[which], count, layer));
        arrays.back().name.insert(0, prefix);
      }
    };
    add(tets_, "");
    if (faces_.size() > 0) add(faces_, "face/");
  }

  const Model& model_;
  std::vector<KeptField> kept_;
  ArrayUser use_;
  Scalar real_;
  ElementFrames element_frames_;
  SurfaceFields surface_;
  std::vector<VertexField> vertex_fields_;
  Elements tets_, faces_;
  std::vector<Array> fields_;  ///< the name and the shape of each, in a payload's order
  std::shared_ptr<Field> last_position_ = std::make_shared<Field>();
};

}  // namespace

std::unique_ptr<Format> npz_format(const Scene& scene, const std::filesystem::path& output) {
  return std::make_unique<NpzFormat>(scene, std::vector<KeptField>(),
                                     [output](std::span<const Array> arrays) { write_npz(output, arrays); });
}

std::unique_ptr<Format> array_format(const Scene& scene, bool has_all_vertices, ArrayUser use) {
  std::vector<KeptField> kept{{"velocities", &State::velocity, false},
                              {"all_positions", &State::position, true},
                              {"all_velocities", &State::velocity, true}};
  if (!has_all_vertices) std::erase_if(kept, std::mem_fn(&KeptField::is_of_all));
  return std::make_unique<NpzFormat>(scene, std::move(kept), std::move(use));
}

}  // namespace lissom
