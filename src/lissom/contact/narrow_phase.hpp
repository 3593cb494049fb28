// The tests of one pair.
#pragma once

#include "lissom/contact/detector.hpp"
#include "lissom/geometry/distance.hpp"

namespace lissom {

inline Primitives primitives_of(const Pair& pair) {
  return pair.kind == Pair::Kind::edge_edge ? Primitives::edge_edge : Primitives::point_triangle;
}

inline Pair::Kind kind_of(Primitives primitives) {
  return primitives == Primitives::edge_edge ? Pair::Kind::edge_edge : Pair::Kind::vertex_face;
}

inline PairCorners stencil_of(const Pair& pair, const Field& points) {
  const auto& [a, b, c, d] = pair.points;
  return {points[a], points[b], points[c], points[d]};
}

/// Whether two objects are one, or pieces of one film, whose rest shape tells how near they may lie.
inline bool are_one_surface(const ContactSurface& surface, Index first, Index second) {
  const ContactSurface::Object& object = surface.objects[first];
  return first == second || (object.is_film && object.body == surface.objects[second].body);
}

/// A quick test that may fail although the two primitives are further apart at rest.
bool are_surely_apart(const ContactSurface& surface, const Pair& pair, double distance);

/// The distance at which the two primitives have no gap: the sum of their radii, or their `most_radius` if
/// that is less, as in a mesh that is finer than the film is thick.
double radius_of(const ContactSurface& surface, const Pair& pair);

/// The gap at rest of a pair within one surface, and infinity for any other.
double rest_gap_of(const ContactSurface& surface, const Pair& pair);

/// The distance from a wall at which a point has no gap.
inline double radius_at(const ContactSurface& surface, Index point) {
  const ContactSurface::Object& object = surface.objects[surface.object_of[point]];
  return object.radius - object.wall_depth;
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

/// From a point with a skin, to a `Wall` or one like it in other numbers.
template <class S>
[[gnu::always_inline]] inline BasicSeparation<S> wall_separation(const auto& wall, const Vector3<S>& point,
                                                                 const S& skin) {
  if (wall.is_plane) return {dot(wall.normal, point) - wall.offset - skin, wall.normal, {1}};
  const Vector3<S> inward = wall.center - point;
  const S distance = norm(inward);
  return {wall.radius - distance - skin, 0 < distance ? inward / distance : Vector3<S>{0, 0, 1}, {1}};
}

/// Whether any primitives of these two objects, which may be one, make pairs.
bool can_meet(const ContactSurface& surface, Index first, Index second);

struct RestingPair {
  double gap;  ///< its `rest_gap_of`
  /// What the rest shape leaves room for between two primitives of one film, and infinity for any others.
  double most_radius;
};

/// Nothing if the pair `is_joined`.
std::optional<RestingPair> resting_of(const ContactSurface& surface, const Pair& pair);

/// Whether the pair is left out: it lies in one surface and has no gap at rest, as at a seam or a pinch, or
/// one primitive is embedded in a rigid in which a vertex of the other is embedded too.
bool is_joined(const ContactSurface& surface, const Pair& pair);

/// The pair's impact, if it has one: see `Detector::find_impacts`.
std::optional<Impact> impact_of(const ContactSurface& surface, const Pair& pair, const Field& from,
                                const Field& to, double kept, double range);

}  // namespace lissom
