// Small scenes for the detector, and slow judges of it.
#pragma once

#include "lissom/contact/narrow_phase.hpp"
#include "lissom/geometry/box.hpp"
#include "lissom/geometry/predicates.hpp"
#include "lissom/geometry/surface.hpp"

namespace lissom::testing {

struct DetectionScene {
  explicit DetectionScene(Model placed) : model(std::move(placed)) {}

  /// The points after `move(point, object)` of each of the bodies'.
  template <class Move>
  Field moved(Field points, const Move& move) const {
    for (std::size_t i = 0; i < surface.vertex_of.size(); ++i)
      points[i] = move(points[i], surface.object_of[i]);
    return points;
  }

  /// The rest shape with one object shifted.
  Field shifted(Index object, const Vec3& shift) const {
    return moved(surface.rest,
                 [&](const Vec3& point, Index own) { return own == object ? point + shift : point; });
  }

  Model model;
  ContactSurface surface{model, Topology(model)};
};

inline Mesh box_at(const Vec3& corner, const Vec3& size, const std::array<Index, 3>& cells,
                   const Mat3& turn = Mat3::identity()) {
  Mesh mesh = make_box(size, cells);
  for (Vec3& vertex : mesh.vertices) vertex = turn * (vertex + corner);
  return mesh;
}

inline Model model_of(std::initializer_list<Mesh> solids, std::vector<Collider> colliders = {}) {
  Model model;
  for (const Mesh& mesh : solids) model.add_solid("body", mesh, std::array{Material{.density = 1}});
  model.contact.colliders = std::move(colliders);
  return model;
}

/// Every pair that the surface has, in order.
inline std::vector<Pair> every_pair(const ContactSurface& surface) {
  std::vector<Pair> pairs;
  const auto offer = [&](const Pair& pair) {
    const auto [first, second] = objects_of(surface, pair);
    const Index body = surface.objects[first].body, other = surface.objects[second].body;
    if (body < 0 && other < 0) return;
    if (body == other && surface.model.bodies[body].kind == Body::Kind::rigid) return;
    if (body != other || surface.model.contact.self_collision) pairs.push_back(pair);
  };
  for (Index point = 0; point < Index(surface.rest.size()); ++point) {
    const Index pose_points = surface.objects[surface.object_of[point]].pose_points;
    if (pose_points >= 0 && point >= pose_points) continue;
    for (const auto& [a, b, c] : surface.faces) {
      if (point != a && point != b && point != c) offer({Pair::Kind::vertex_face, {point, a, b, c}});
    }
    for (const Index wall : surface.walls)
      offer({Pair::Kind::vertex_wall, {point, point, point, point}, wall});
  }
  for (const auto& [a, b] : surface.edges) {
    for (const auto& [c, d] : surface.edges) {
      if (a < c && b != c && b != d) offer({Pair::Kind::edge_edge, {a, b, c, d}});
    }
  }
  std::ranges::sort(pairs);
  return pairs;
}

/// Whether an edge of a body or a collider passes through a face, by exact predicates.
inline bool has_crossing(const ContactSurface& surface, const Field& x) {
  for (const auto& [a, b, c] : surface.faces) {
    // Every side, also those that the surface leaves out as flat.
    for (Index side = 0; side < 3 * Index(surface.faces.size()); ++side) {
      const auto [p, q] = side_of(surface.faces, side);
      if (p == q || b == c) continue;
      if (p == a || p == b || p == c || q == a || q == b || q == c) continue;
      if (std::min(a, p) >= Index(surface.vertex_of.size())) continue;
      if (orient3d(x[a], x[b], x[c], x[p]) * orient3d(x[a], x[b], x[c], x[q]) >= 0) continue;
      const std::array sides{orient3d(x[p], x[q], x[a], x[b]), orient3d(x[p], x[q], x[b], x[c]),
                             orient3d(x[p], x[q], x[c], x[a])};
      if (std::ranges::min(sides) >= 0 || std::ranges::max(sides) <= 0) return true;
    }
  }
  return false;
}

}  // namespace lissom::testing
