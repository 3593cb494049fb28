// The body of `closest`, for one pair or for one in each lane of a pack. Both give the same bits.
#pragma once

#include <limits>

#include "lissom/geometry/distance.hpp"
#include "lissom/geometry/lanes.hpp"

namespace lissom {

/// Both problems ask for the point u first + v second that is nearest to an offset, with (u, v) in a triangle
/// or in a square.
template <class S>
struct Foot {
  S u, v;
  Vector3<S> way;  ///< along the normal
  S square;        ///< of its length
};

/// The foot on the whole plane.
template <class S>
struct PlaneFoot : Foot<S> {
  /// Taking the part along `first` out of the others beforehand keeps nearly parallel directions accurate.
  LISSOM_INLINE PlaneFoot(const Vector3<S>& offset, const Vector3<S>& first, const Vector3<S>& second) {
    const S length = squared_norm(first);
    const S slant = dot(second, first) / length, along = dot(offset, first) / length;
    const Vector3<S> across = second - slant * first, rest = offset - along * first;
    const S width = squared_norm(across);
    is_missing = length == S(0) || width <= S(1e-30) * squared_norm(second);
    this->v = dot(rest, across) / width;
    this->u = along - this->v * slant;
    this->way = cross(first, across);
    this->square = squared_norm(this->way);
  }

  MaskOf<S> is_missing;  ///< the two directions are parallel to within rounding
};

/// The nearest foot among some sides of the domain.
template <class S>
struct RimFoot : Foot<S> {
  LISSOM_INLINE RimFoot() : Foot<S>{S(0), S(0), {}, S(std::numeric_limits<double>::infinity())} {}

  /// The side from (u, v) to (u + du, v + dv). `offset` and `end_offset` count from its two ends.
  LISSOM_INLINE void add(const MaskOf<S>& is_beyond, const Vector3<S>& offset, const Vector3<S>& end_offset,
                         const Vector3<S>& side, double u, double v, double du, double dv) {
    // A wide pack needs most sides anyway, and without the branch it works on them while it waits for the
    // plane.
    if (sizeof(S) <= 2 * sizeof(double) && !in_any_lane(is_beyond)) return;
    const S along = dot(offset, side), length = squared_norm(side);
    const S fraction = choose(along <= S(0), S(0), choose(along >= length, S(1), along / length));
    Vector3<S> rest = choose(fraction == S(1), end_offset, offset - fraction * side);
    // Rounding leaves a part along the side, which would tilt the normal of a small gap.
    rest = choose(fraction > S(0) && fraction < S(1), rest - (dot(rest, side) / length) * side, rest);
    const S square = squared_norm(rest);
    const MaskOf<S> is_nearer = is_beyond && !(square >= this->square);
    this->u = choose(is_nearer, S(u) + fraction * S(du), this->u);
    this->v = choose(is_nearer, S(v) + fraction * S(dv), this->v);
    this->way = choose(is_nearer, rest, this->way);
    this->square = choose(is_nearer, square, this->square);
  }
};

/// A foot outside a convex domain is nearest to one of the sides that it is beyond.
template <class S>
LISSOM_INLINE BasicClosest<S> closest_points(Primitives primitives, const BasicCorners<S>& corners) {
  using std::abs, std::sqrt;
  const auto& [a, b, c, d] = corners;
  const bool has_face = primitives == Primitives::point_triangle;
  const S zero(0), one(1), minus(-1);  // a pack's negation would lose the sign of a zero
  const Vector3<S> offset = has_face ? a - b : a - c;
  const PlaneFoot<S> plane(offset, has_face ? c - b : a - b, has_face ? d - b : d - c);
  MaskOf<S> is_inner = !plane.is_missing && plane.u >= zero && plane.v >= zero;
  RimFoot<S> rim;
  if (has_face) {
    is_inner = is_inner && plane.u + plane.v <= one;
    rim.add(plane.is_missing || !(plane.v >= zero), a - b, a - c, c - b, 0, 0, 1, 0);
    rim.add(plane.is_missing || plane.u < zero, a - b, a - d, d - b, 0, 0, 0, 1);
    rim.add(plane.is_missing || plane.u + plane.v > one, a - c, a - d, d - c, 1, 0, -1, 1);
  } else {
    is_inner = is_inner && plane.u <= one && plane.v <= one;
    rim.add(plane.is_missing || !(plane.u >= zero), a - c, a - d, d - c, 0, 0, 0, 1);
    rim.add(plane.is_missing || plane.u > one, b - c, b - d, d - c, 1, 0, 0, 1);
    rim.add(plane.is_missing || plane.v < zero, a - c, b - c, a - b, 0, 0, 1, 0);
    rim.add(plane.is_missing || plane.v > one, a - d, b - d, a - b, 0, 1, 1, 0);
  }
  const S u = choose(is_inner, plane.u, rim.u), v = choose(is_inner, plane.v, rim.v);
  const S length = sqrt(choose(is_inner, plane.square, rim.square));
  const Vector3<S> unit = choose(is_inner, plane.way, rim.way) / length;
  const S height = choose(is_inner, dot(offset, unit), length);
  const Vector3<S> normal = choose(height > zero, unit, choose(height < zero, minus * unit, Vector3<S>()));
  if (has_face) return {abs(height), normal, {one, u + v - one, minus * u, minus * v}};
  return {abs(height), normal, {one - u, u, v - one, minus * v}};
}

}  // namespace lissom
