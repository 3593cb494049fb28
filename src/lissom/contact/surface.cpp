#include "lissom/contact/surface.hpp"

#include "lissom/geometry/surface.hpp"

namespace lissom {
namespace {

Index add_point(ContactSurface& surface, const Vec3& place, Index object) {
  surface.rest.push_back(place);
  surface.object_of.push_back(object);
  return Index(surface.rest.size()) - 1;
}

// Adds the triangles and the vertices that they use, and returns those.
template <class ObjectOf>
std::vector<Index> add_triangles(ContactSurface& surface, const Field& vertices,
                                 std::span<const Triangle> triangles, const ObjectOf& object_of) {
  std::vector<Index> used = vertices_of(triangles, Index(vertices.size())), point_of(vertices.size());
  for (const Index vertex : used) point_of[vertex] = add_point(surface, vertices[vertex], object_of(vertex));
  for (const auto& [a, b, c] : triangles) surface.faces.push_back({point_of[a], point_of[b], point_of[c]});
  return used;
}

void add_collider(ContactSurface& surface, Index index) {
  const Collider& collider = surface.model.contact.colliders[index];
  const auto object = Index(surface.objects.size());
  surface.objects.push_back({.collider = index});
  switch (collider.shape) {
    case Collider::Shape::plane:
    case Collider::Shape::hollow_sphere: surface.walls.push_back(object); break;
    case Collider::Shape::sphere:
      surface.objects.back().radius = collider.radius;
      add_point(surface, collider.center, object);
      break;
    case Collider::Shape::capsule: {
      surface.objects.back().radius = collider.radius;
      const Index first = add_point(surface, collider.center, object);
      const Index second = add_point(surface, collider.end, object);
      surface.faces.push_back({first, second, second});
      break;
    }
    case Collider::Shape::mesh:
      add_triangles(surface, collider.mesh.vertices, collider.mesh.triangles, [&](Index) { return object; });
      break;
  }
}

std::vector<Edge> edges_of(std::span<const Triangle> faces) {
  std::vector<Edge> edges;
  for (Index side = 0; side < 3 * Index(faces.size()); ++side) {
    const auto [a, b] = side_of(faces, side);
    if (a != b) edges.push_back({std::min(a, b), std::max(a, b)});
  }
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  return edges;
}

}  // namespace

ContactSurface::ContactSurface(const Model& model, const Topology& topology) : model(model) {
  for (Index part = 0; part < topology.parts.size(); ++part) {
    objects.push_back({.body = model.body_index_of(topology.parts[part][0])});
  }
  vertex_of =
      add_triangles(*this, model.rest, model.faces, [&](Index vertex) { return topology.part_of[vertex]; });
  for (Index collider = 0; collider < Index(model.contact.colliders.size()); ++collider) {
    add_collider(*this, collider);
  }
  edges = edges_of(faces);
}

void ContactSurface::gather(const Field& position, Field& points) const {
  points.resize(rest.size());
  for (std::size_t point = 0; point < vertex_of.size(); ++point) points[point] = position[vertex_of[point]];
  std::copy(rest.begin() + vertex_of.size(), rest.end(), points.begin() + vertex_of.size());
}

}  // namespace lissom
