#pragma once

#include <array>
#include <span>
#include <vector>

#include "lissom/math/vector.hpp"

namespace lissom {

/// A load's part on one taxel.
struct TaxelShare {
  Index taxel;
  double weight;
  Vec3 center;  ///< of that part, with a z of 0
};
using TaxelShares = std::vector<TaxelShare>;

/// Equal rectangles in the xy plane, about the origin. Taxels count along x first. Points are seen along z.
struct TaxelGrid {
  Index rows = 1, columns = 1;
  double width = 0, height = 0;

  Index size() const { return rows * columns; }

  /// Adds the integrals of a function that is linear on a triangle, where it is positive.
  void add_triangle(const std::array<Vec3, 3>& corners, const std::array<double, 3>& values,
                    TaxelShares& footprint) const;

  /// Makes the weights sum to 1. If they have no sum, the load is at `place`, and goes bilinearly to the
  /// nearest centres of taxels.
  void normalise(TaxelShares& footprint, const Vec3& place) const;
};

/// Scales the weights of a normalised footprint by exp(slope . center), so that its centroid comes as near
/// to this point as it can. Unlike a linear factor, that leaves no part pulling.
void move_centroid(TaxelShares& footprint, const Vec3& wanted);

}  // namespace lissom
