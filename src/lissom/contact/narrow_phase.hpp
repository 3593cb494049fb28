// The tests of one pair.
#pragma once

#include "lissom/contact/detector.hpp"
#include "lissom/geometry/distance.hpp"

namespace lissom {

inline Primitives primitives_of(const Pair& pair) {
  return pair.kind == Pair::Kind::edge_edge ? Primitives::edge_edge : Primitives::point_triangle;
}

inline Stencil stencil_of(const Pair& pair, const Field& points) {
  const auto& [a, b, c, d] = pair.points;
  return {points[a], points[b], points[c], points[d]};
}

/// The sum of the two primitives' radii.
inline double radius_of(const ContactSurface& surface, const Pair& pair) {
  return surface.objects[surface.object_of[pair.points[0]]].radius +
         surface.objects[surface.object_of[pair.points[3]]].radius;
}

inline Separation less_radius(const Closest& nearest, double radius) {
  return {nearest.distance - radius, nearest.normal, nearest.weights};
}

inline const Collider& collider_of(const ContactSurface& surface, Index object) {
  return surface.model.contact.colliders[surface.objects[object].collider];
}

/// A plane or a hollow sphere in one pose.
struct Wall {
  Wall(const Collider& collider);  ///< at rest
  Wall(const ContactSurface& surface, Index object, const Field& points);

  bool is_plane;
  Vec3 center;        ///< for a plane, one of its points
  Vec3 normal;        ///< unit
  double length = 1;  ///< of the normal in the pose, which is shorter on the chord of a turn
  double offset, radius;
};

inline Separation wall_separation(const Wall& wall, const Vec3& point) {
  if (wall.is_plane) return {dot(wall.normal, point) - wall.offset, wall.normal, {1, 0, 0, 0}};
  const Vec3 inward = wall.center - point;
  const double distance = norm(inward);
  return {wall.radius - distance, distance > 0 ? inward / distance : Vec3{0, 0, 1}, {1, 0, 0, 0}};
}

/// Whether any primitives of these two objects, which may be one, make pairs.
bool can_meet(const ContactSurface& surface, Index first, Index second);

/// Whether the pair is left out: it lies in one object and has no gap at rest, as at a seam or a pinch, or
/// one primitive rides on a rigid on which a vertex of the other rides too.
bool is_joined(const ContactSurface& surface, const Pair& pair);

/// The pair's hit, if it has one: see `Detector::find_hits`.
std::optional<Hit> hit_of(const ContactSurface& surface, const Pair& pair, const Field& from, const Field& to,
                          double kept, double range);

}  // namespace lissom
