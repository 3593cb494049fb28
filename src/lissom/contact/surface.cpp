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

// The origin lies near the bodies, or is a sphere's centre, and the arms are as long as the bodies are large.
void add_pose_points(ContactSurface& surface, const Collider& collider, Index object) {
  const Bounds bounds = bounds_of(surface.model.rest);
  Vec3 origin = 0.5 * (bounds.min + bounds.max);
  if (collider.shape == Collider::Shape::plane)
    origin -= (dot(collider.normal, origin) - collider.offset) * collider.normal;
  if (collider.shape == Collider::Shape::hollow_sphere) origin = collider.center;
  surface.objects[object].pose_points = add_point(surface, origin, object);
  const Mat3 arms = Mat3::diagonal(largest_magnitude(bounds.size()));
  for (int axis = 0; axis < 3; ++axis) add_point(surface, origin + arms[axis], object);
  surface.moving_points = Index(surface.rest.size());
}

void add_collider(ContactSurface& surface, Index index, Index group) {
  const Collider& collider = surface.model.contact.colliders[index];
  const auto object = Index(surface.objects.size());
  surface.objects.push_back({.collider = index, .group = group});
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
  if (collider.motion) add_pose_points(surface, collider, object);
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
  for (Index piece = 0; piece < topology.pieces.size(); ++piece) {
    const Index first = topology.pieces[piece][0];
    objects.push_back({.body = model.body_index_of(first), .group = topology.part_of[first]});
  }
  vertex_of =
      add_triangles(*this, model.rest, model.faces, [&](Index vertex) { return topology.piece_of[vertex]; });
  moving_points = Index(vertex_of.size());
  for (Index collider = 0; collider < Index(model.contact.colliders.size()); ++collider) {
    add_collider(*this, collider, topology.parts.size() + collider);
  }
  edges = edges_of(faces);
  for (const Index vertex : vertex_of) rigid_of.push_back(topology.rigid_of[vertex]);
  rigid_of.resize(rest.size(), -1);
  collider_points = colliders_at(0);
}

Field ContactSurface::colliders_at(double time) const {
  Field points(rest.begin() + vertex_of.size(), rest.end());
  std::vector<Pose> poses;
  for (const Collider& collider : model.contact.colliders) poses.push_back(collider.pose_at(time));
  for (auto point = Index(vertex_of.size()); point < moving_points; ++point) {
    const Object& object = objects[object_of[point]];
    if (object.pose_points >= 0) points[point - vertex_of.size()] = poses[object.collider](rest[point]);
  }
  return points;
}

Pose ContactSurface::pose_of(Index object, const Field& points) const {
  const Index first = objects[object].pose_points;
  Pose pose;
  if (first < 0) return pose;
  for (int axis = 0; axis < 3; ++axis)
    pose.turn[axis] =
        (points[first + 1 + axis] - points[first]) / (rest[first + 1 + axis] - rest[first])[axis];
  pose.shift = points[first] - pose.turn * rest[first];
  return pose;
}

void ContactSurface::gather(const Field& position, Field& points) const {
  points.resize(rest.size());
  for (std::size_t point = 0; point < vertex_of.size(); ++point) points[point] = position[vertex_of[point]];
  std::ranges::copy(collider_points, points.begin() + vertex_of.size());
}

}  // namespace lissom
