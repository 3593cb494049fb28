// The trilinear map of one cell.
#pragma once

#include "lissom/model/carrier.hpp"

namespace lissom {

/// The eight points of Gauss's rule, in the cube from -1 to 1. Each stands for an eighth of it.
inline constexpr std::array<Vec3, 8> gauss_points = [] {
  constexpr double root = 0.57735026918962576451;  // of a third
  std::array<Vec3, 8> points;
  for (int k = 0; k < 8; ++k)
    points[k] = {(k & 1) != 0 ? root : -root, (k & 2) != 0 ? root : -root, (k & 4) != 0 ? root : -root};
  return points;
}();

/// A field on a cell, as the sum of eight monomials on the cube from -1 to 1. Bit i of a mode's number tells
/// whether coordinate i is a factor of its monomial. Each coefficient is doubled, so that modes 1, 2 and 4 of
/// a box are its edges.
struct HexModes {
  std::array<Vec3, 8> modes{};

  HexModes() = default;
  LISSOM_INLINE HexModes(const Carrier& carrier, const Carrier::Cell& cell, const Field& values) {
    for (int k = 0; k < 8; ++k) modes[k] = 0.25 * values[carrier.corners.begin + cell.corners[k]];
    for (int bit = 1; bit < 8; bit *= 2) {
      for (int low = 0; low < 8; ++low) {
        if ((low & bit) != 0) continue;
        const Vec3 sum = modes[low] + modes[low + bit];
        modes[low + bit] -= modes[low];
        modes[low] = sum;
      }
    }
  }

  /// The transpose of the constructor: from derivatives by the modes to those by the corners.
  LISSOM_INLINE std::array<Vec3, 8> to_corners() const {
    std::array<Vec3, 8> corners;
    for (int k = 0; k < 8; ++k) corners[k] = 0.25 * modes[k];
    for (int bit = 1; bit < 8; bit *= 2) {
      for (int low = 0; low < 8; ++low) {
        if ((low & bit) != 0) continue;
        const Vec3 difference = corners[low] - corners[low + bit];
        corners[low + bit] += corners[low];
        corners[low] = difference;
      }
    }
    return corners;
  }

  /// The field's change across the cell along each axis, at its rate at one point.
  LISSOM_INLINE Mat3 edges_at(const Vec3& at) const {
    return {modes[1] + at.y * modes[3] + at.z * (modes[5] + at.y * modes[7]),
            modes[2] + at.z * modes[6] + at.x * (modes[3] + at.z * modes[7]),
            modes[4] + at.x * modes[5] + at.y * (modes[6] + at.x * modes[7])};
  }

  /// The transpose of `edges_at`.
  LISSOM_INLINE void add_by_edges(const Vec3& at, const Mat3& by) {
    modes[1] += by.x;
    modes[2] += by.y;
    modes[4] += by.z;
    modes[3] += at.y * by.x + at.x * by.y;
    modes[5] += at.z * by.x + at.x * by.z;
    modes[6] += at.z * by.y + at.y * by.z;
    modes[7] += at.y * at.z * by.x + at.z * at.x * by.y + at.x * at.y * by.z;
  }
};

}  // namespace lissom
