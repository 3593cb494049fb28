// The angle between two triangles, over any scalar.
#pragma once

#include <array>
#include <limits>

#include "lissom/math/choose.hpp"

namespace lissom {

/// Two triangles (a, b, c) and (b, a, d). The angle is zero where they are flat, and positive where c and d
/// rise along the normals. The turn that bends the film is fade x (angle - rest angle).
///
/// The fade is 1 unless a triangle is crushed, and falls to 0 with its area. So the energy stays smooth, and
/// the forces bounded, where a normal is lost.
template <class S>
struct HingeShape {
  Vector3<S> edge;                         ///< b - a
  std::array<Vector3<S>, 2> wing, normal;  ///< c - a and d - a; the normals are twice the areas long
  S length;
  std::array<S, 2> fades;            ///< t (2 - t), with t = lesser(1, crush x |normal|^2)
  std::array<S, 2> fade_per_square;  ///< that over |normal|^2, which stays finite
  std::array<S, 2> fade_slope;       ///< its derivative by the normal, over the normal

  /// `crush` is one over the square of each normal at which its fade sets in.
  LISSOM_INLINE HingeShape(const std::array<Vector3<S>, 4>& corners, const std::array<S, 2>& crush)
      : edge(corners[1] - corners[0]),
        wing{corners[2] - corners[0], corners[3] - corners[0]},
        normal{cross(edge, wing[0]), cross(wing[1], edge)} {
    using std::sqrt;
    length = sqrt(squared_norm(edge) + S(std::numeric_limits<double>::min()));
#pragma GCC unroll 2
    for (int side = 0; side < 2; ++side) {
      const S square = crush[side] * squared_norm(normal[side]), t = lesser(square, S(1.0));
      fades[side] = t * (S(2.0) - t);
      fade_per_square[side] = crush[side] * (S(2.0) - t) / greater(square, S(1.0));
      fade_slope[side] = S(4.0) * crush[side] * (S(1.0) - t);
    }
  }

  /// Those of the angle, both times the normals' lengths.
  LISSOM_INLINE S sine() const { return length * dot(normal[0], wing[1]); }
  LISSOM_INLINE S cosine() const { return dot(normal[0], normal[1]); }

  LISSOM_INLINE S fade() const { return fades[0] * fades[1]; }

  /// `weight` times the turn's derivatives by the four corners, where the angle is `excess` beyond its rest.
  /// Where the fade is 1 they are found sooner without `MayBeCrushed`.
  template <bool MayBeCrushed = true>
  LISSOM_INLINE std::array<Vector3<S>, 4> slopes(const S& excess, const S& weight) const {
    const S per_length = S(1.0) / length;
    std::array<Vector3<S>, 4> by;
    by[1] = {S(0.0), S(0.0), S(0.0)};
#pragma GCC unroll 2
    for (int side = 0; side < 2; ++side) {
      const S other = weight * fades[1 - side], lift = other * fade_per_square[side];
      by[2 + side] = (lift * length) * normal[side];
      by[1] -= (lift * per_length * dot(wing[side], edge)) * normal[side];
      if constexpr (MayBeCrushed) {
        const Vector3<S> swell = ((side == 0 ? other : -other) * excess * fade_slope[side]) * normal[side];
        by[2 + side] += cross(swell, edge);
        by[1] += cross(wing[side], swell);
      }
    }
    by[0] = -(by[1] + by[2] + by[3]);
    return by;
  }
};

}  // namespace lissom
