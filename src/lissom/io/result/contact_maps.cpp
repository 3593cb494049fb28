#include "lissom/io/result/contact_maps.hpp"

#include "lissom/contact/scales.hpp"
#include "lissom/geometry/box_tree.hpp"
#include "lissom/geometry/distance.hpp"
#include "lissom/geometry/surface.hpp"
#include "lissom/math/threads.hpp"
#include "lissom/sim/outputs.hpp"

namespace lissom {
namespace {

// In the edges of a loaded triangle: how far a vertex may lie above it, as a curved surface does between the
// points at which facets touch it, and how far beside it.
constexpr double most_height = 0.15, most_aside = 0.02;

Field normals_of(std::span<const Vec3> points, std::span<const Triangle> faces, IndexRange vertices) {
  Field normals(vertices.size());
  for (const Triangle& face : faces) {
    for (const Index vertex : face) normals[vertex - vertices.begin] += area_vector(points, face);
  }
  const double sign = enclosed_volume(points, faces) < 0 ? -1 : 1;
  for (Vec3& normal : normals) normal = normal == Vec3() ? normal : sign * normalized(normal);
  return normals;
}

}  // namespace

// The loaded triangles that may lie against one body or collider.
class ContactMaps::Sampler {
 public:
  template <class Touches>
  Sampler(const Model& model, const Frame& frame, Index owner, const Touches& touches) {
    const Field& position = frame.state.position;
    for (Index index = 0; index < Index(model.bodies.size()); ++index) {
      const Body& body = model.bodies[index];
      if (body.kind == Body::Kind::rigid || !touches(index)) continue;
      for (const Triangle& face : model.faces_of(body)) {
        const std::vector<double> pressures = values_of(contact_pressure, frame.report, face);
        if (std::ranges::max(pressures) == 0) continue;
        const std::vector<double> shears = values_of(contact_shear, frame.report, face);
        Loaded& one = loaded_.emplace_back();
        for (std::size_t i = 0; i < 3; ++i) {
          one.corners[i] = position[face[i]];
          one.pressures[i] = pressures[i];
          one.shears[i] = -Vec3{shears[3 * i], shears[3 * i + 1], shears[3 * i + 2]};
        }
        one.skin = body.film.thickness;
      }
    }
    for (const HardPatch& patch : frame.report.hard_patches) {
      const auto& [a, b, c] = patch.pressures;
      if (patch.on == owner)
        loaded_.push_back(
            {patch.corners, patch.pressures, {a * patch.shear, b * patch.shear, c * patch.shear}, 0, true});
    }
    std::vector<Bounds> boxes;
    for (Loaded& one : loaded_) {
      const auto& [a, b, c] = one.corners;
      one.edge = std::sqrt(norm(cross(b - a, c - a)));
      const Vec3 reach = (most_height * one.edge + one.skin) * Vec3{1, 1, 1};
      boxes.push_back({bounds_of(one.corners).min - reach, bounds_of(one.corners).max + reach});
    }
    tree_ = BoxTree(boxes);
  }

  bool empty() const { return loaded_.empty(); }

  // The normal may be zero, or point into the material, as an open mesh's does from behind.
  std::array<double, 4> at(const Vec3& place, const Vec3& normal, double most) const {
    std::array<double, 4> found{};
    double least = forever;
    tree_.find(
        [&](const Bounds& box) { return gap_to(box, place) <= 0; },
        [&](Index index) {
          const Loaded& one = loaded_[index];
          const auto& [a, b, c] = one.corners;
          if (one.edge == 0) return false;
          const Closest near = closest(Primitives::point_triangle, {place, a, b, c});
          const Vec3 across = normalized(cross(b - a, c - a)), way = near.distance * near.normal;
          const double height = std::abs(dot(way, across)), aside = norm(cross(way, across));
          if (near.distance >= least ||
              height > one.skin + std::min(most, (one.is_flat ? most_aside : most_height) * one.edge) ||
              aside > most_aside * one.edge + height || std::abs(dot(normal, across)) < 0.1 * norm(normal))
            return false;
          least = near.distance;
          double pressure = 0;
          Vec3 shear;
          for (int i = 0; i < 3; ++i)
            pressure -= near.weights[i + 1] * one.pressures[i], shear -= near.weights[i + 1] * one.shears[i];
          found = pressure > 0 ? std::array{pressure, shear.x, shear.y, shear.z} : std::array<double, 4>{};
          return false;
        });
    return found;
  }

 private:
  struct Loaded {
    std::array<Vec3, 3> corners;
    std::array<double, 3> pressures;
    std::array<Vec3, 3> shears;
    double skin = 0;
    bool is_flat = false;
    double edge = 0;
  };

  std::vector<Loaded> loaded_;
  BoxTree tree_{{}};
};

ContactMaps::ContactMaps(const Model& model)
    : model_(model), normals_(model.bodies.size()), depths_(normals_.size()) {
  for (std::size_t index = 0; index < model.bodies.size() && model.contact.enabled; ++index) {
    const Body& body = model.bodies[index];
    if (body.kind != Body::Kind::rigid) continue;
    normals_[index] = normals_of(model.rest, model.faces_of(body), body.vertices);
    depths_[index] = thickness_of(model, body) / 3;
  }
}

ContactMaps::Sampler ContactMaps::sampler_of(const Rigid& rigid, const Frame& frame) const {
  return {model_, frame, rigid.body, [&](Index other) {
            const std::pair<Index, Index> bodies = std::minmax(other, rigid.body);
            return std::ranges::binary_search(
                frame.report.body_contacts, bodies, {},
                [](const BodyContact& one) { return std::pair(one.from, one.on); });
          }};
}

std::optional<StepReport> ContactMaps::with_rigid_bodies(const Frame& frame) const {
  std::optional<StepReport> report;
  if (!frame.report.fields.contains(contact_pressure.name)) return report;
  const Field& position = frame.state.position;
  for (const Rigid& rigid : model_.rigids) {
    if (rigid.body < 0) continue;
    const Sampler sampler = sampler_of(rigid, frame);
    if (sampler.empty()) continue;
    if (!report) report = frame.report;
    const std::span pressure = report->field<double>(contact_pressure.name, position.size());
    const std::span shear = report->field<Vec3>(contact_shear.name, position.size());
    const IndexRange vertices = model_.bodies[rigid.body].vertices;
    const Mat3 turn = rigid.deformation(position);
    parallel_for(vertices.size(), 256, [&](std::size_t i) {
      const auto [own, x, y, z] =
          sampler.at(position[vertices.begin + i], turn * normals_[rigid.body][i], depths_[rigid.body]);
      pressure[vertices.begin + i] = own;
      shear[vertices.begin + i] = {x, y, z};
    });
  }
  return report;
}

std::vector<std::array<double, 4>> ContactMaps::of_vertices(std::span<const Index> vertices,
                                                            const Frame& frame) const {
  std::vector<std::array<double, 4>> values(vertices.size());
  if (values.empty() || !frame.report.fields.contains(contact_pressure.name)) return values;
  const Index body = model_.body_index_of(vertices[0]);
  const auto rigid = std::ranges::find(model_.rigids, body, &Rigid::body);
  if (rigid == model_.rigids.end()) {
    const std::vector<double> pressures = values_of(contact_pressure, frame.report, vertices),
                              shears = values_of(contact_shear, frame.report, vertices);
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = {pressures[i], shears[3 * i], shears[3 * i + 1], shears[3 * i + 2]};
    return values;
  }
  const Sampler sampler = sampler_of(*rigid, frame);
  const Field& position = frame.state.position;
  const Mat3 turn = rigid->deformation(position);
  for (std::size_t i = 0; i < values.size() && !sampler.empty(); ++i) {
    const Vec3& normal = normals_[body][vertices[i] - model_.bodies[body].vertices.begin];
    values[i] = sampler.at(position[vertices[i]], turn * normal, depths_[body]);
  }
  return values;
}

std::vector<std::array<double, 4>> ContactMaps::of_collider(Index collider, const Mesh& mesh,
                                                            const Frame& frame) const {
  std::vector<std::array<double, 4>> values(mesh.vertices.size());
  if (values.empty() || !frame.report.fields.contains(contact_pressure.name) ||
      row_at<Wrench>(frame.report.outputs, OutputLayout(model_).collider(collider)).force == Vec3())
    return values;
  const Sampler sampler(model_, frame, Index(model_.bodies.size()) + collider, [](Index) { return true; });
  const Pose pose = model_.contact.colliders[collider].pose_at(frame.state.time);
  const Field normals = normals_of(mesh.vertices, mesh.triangles, {0, Index(values.size())});
  parallel_for(values.size(), 256, [&](std::size_t i) {
    values[i] = sampler.at(pose(mesh.vertices[i]), pose.rotation * normals[i], forever);
  });
  return values;
}

}  // namespace lissom
