#include "lissom/contact/surface.hpp"

#include "lissom/contact/hard_surface.hpp"
#include "lissom/contact/scales.hpp"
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

void add_collider(ContactSurface& surface, Index index, Index group, double range) {
  const Collider& collider = surface.model.contact.colliders[index];
  const auto object = Index(surface.objects.size());
  surface.objects.push_back({.collider = index, .group = group, .is_hard = true});
  if (collider.is_frame()) return;
  switch (collider.shape) {
    case Collider::Shape::plane:
    case Collider::Shape::hollow_sphere: surface.walls.push_back(object); break;
    case Collider::Shape::sphere:
      surface.objects.back().radius = collider.radius;
      surface.objects.back().is_round = true;
      add_point(surface, collider.center, object);
      break;
    case Collider::Shape::capsule: {
      surface.objects.back().radius = collider.radius;
      surface.objects.back().is_round = true;
      const Index first = add_point(surface, collider.center, object);
      const Index second = add_point(surface, collider.end, object);
      surface.faces.push_back({first, second, second});
      break;
    }
    case Collider::Shape::mesh: {
      const CoarseSurface hard =
          hard_surface(collider.mesh.vertices, collider.mesh.triangles, surface.model.contact, range);
      surface.objects.back().radius = hard.skin;
      add_triangles(surface, collider.mesh.vertices, hard.triangles, [&](Index) { return object; });
      break;
    }
  }
  if (collider.motion) add_pose_points(surface, collider, object);
}

// Four triangles round the sample of each exposed face, each beginning with it.
CoarseSurface fans_of(const Carrier& carrier) {
  CoarseSurface fans;
  for (Index sample = carrier.samples.begin; sample < carrier.samples.end; ++sample) {
    const std::array<Index, 4> face = carrier.face_of(sample);
    for (int i = 0; i < 4; ++i) fans.triangles.push_back({sample, face[i], face[(i + 1) % 4]});
  }
  return fans;
}

void add_bodies(ContactSurface& surface, const Topology& topology, double range) {
  const Model& model = surface.model;
  std::vector<Triangle> faces;
  std::vector<double> radii;
  for (const Body& body : model.bodies) {
    const auto own = model.faces_of(body);
    // A rigid body whose faces have a thickness is coarsened already.
    const Carrier* carrier = model.carrier_of(body.vertices.begin);
    const CoarseSurface met = carrier != nullptr && carrier->samples.size() > 0 ? fans_of(*carrier)
                              : body.kind == Body::Kind::rigid && body.film.thickness == 0
                                  ? hard_surface(model.rest, own, model.contact, range)
                                  : CoarseSurface{{own.begin(), own.end()}, body.film.thickness / 2};
    faces.insert(faces.end(), met.triangles.begin(), met.triangles.end());
    radii.push_back(met.skin);
  }
  for (Index piece = 0; piece < topology.pieces.size(); ++piece) {
    const Index first = topology.pieces[piece][0], body = model.body_index_of(first);
    surface.objects.push_back({.body = body,
                               .radius = radii[body],
                               .group = topology.part_of[first],
                               .is_hard = model.bodies[body].kind == Body::Kind::rigid,
                               .is_film = model.bodies[body].kind == Body::Kind::film});
  }
  surface.vertex_of =
      add_triangles(surface, model.rest, faces, [&](Index vertex) { return topology.piece_of[vertex]; });
}

std::vector<Edge> edges_of(const ContactSurface& surface) {
  std::vector<Edge> all, edges;
  for (Index side = 0; side < 3 * Index(surface.faces.size()); ++side) {
    const auto [a, b] = side_of(surface.faces, side);
    if (a != b) all.push_back({std::min(a, b), std::max(a, b)});
  }
  keep_distinct(all);
  std::vector<Edge> flat = flat_edges(surface.rest, surface.hard_faces());
  std::ranges::sort(flat);
  std::ranges::set_difference(all, flat, std::back_inserter(edges));
  return edges;
}

std::vector<Index> largest_faces(const ContactSurface& surface) {
  std::vector<Index> largest(surface.rest.size(), -1);
  std::vector<double> squares(largest.size(), -1);
  for (Index face = 0; face < Index(surface.faces.size()); ++face) {
    const double square = squared_norm(area_vector(surface.rest, surface.faces[face]));
    for (const Index point : surface.faces[face]) {
      // Rounding must not choose among equal faces.
      if (square > 1.001 * squares[point]) squares[point] = square, largest[point] = face;
    }
  }
  return largest;
}

Field normals_of(const ContactSurface& surface) {
  Field normals(surface.rest.size());
  for (const Triangle& face : surface.faces) {
    for (const Index point : face) normals[point] += area_vector(surface.rest, face);
  }
  for (Vec3& normal : normals) normal = normal == Vec3() ? normal : normalized(normal);
  return normals;
}

}  // namespace

ContactSurface::ContactSurface(const Model& model, const Topology& topology) : model(model) {
  const ContactOptions& options = model.contact;
  const double range = options.least_gap      ? *options.least_gap
                       : options.gaps.empty() ? contact_range(model)
                                              : std::ranges::min(options.gaps);
  add_bodies(*this, topology, range);
  moving_points = Index(vertex_of.size());
  for (Index collider = 0; collider < Index(model.contact.colliders.size()); ++collider) {
    add_collider(*this, collider, topology.parts.size() + collider, range);
  }
  edges = edges_of(*this);
  face_at = largest_faces(*this);
  if (std::ranges::any_of(objects, &Object::is_film)) film_normals = normals_of(*this);
  for (const Index vertex : vertex_of) rigid_of.push_back(topology.rigid_of[vertex]);
  rigid_of.resize(rest.size(), -1);
  for (const Index vertex : vertex_of) block_of.push_back(topology.block_of(model, vertex));
  block_of.resize(rest.size(), -1);
  collider_points = colliders_at(0);
}

std::vector<Triangle> ContactSurface::hard_faces() const {
  std::vector<Triangle> hard;
  for (const Triangle& face : faces) {
    const Object& object = objects[object_of[face[0]]];
    if (object.is_hard && !object.is_round) hard.push_back(face);
  }
  return hard;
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
    pose.rotation[axis] =
        (points[first + 1 + axis] - points[first]) / (rest[first + 1 + axis] - rest[first])[axis];
  pose.shift = points[first] - pose.rotation * rest[first];
  return pose;
}

void ContactSurface::gather(const Field& position, Field& points) const {
  points.resize(rest.size());
  for (std::size_t point = 0; point < vertex_of.size(); ++point) points[point] = position[vertex_of[point]];
  std::ranges::copy(collider_points, points.begin() + vertex_of.size());
}

}  // namespace lissom
