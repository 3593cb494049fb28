#pragma once

#include "lissom/geometry/mesh.hpp"

namespace lissom {

/// How a mass is spread.
struct MassMoments {
  double mass = 0;
  Vec3 center;
  Mat3 spread;  ///< the integral of r r^T over the mass, with r from the centre

  /// The inertia tensor about the centre.
  Mat3 inertia() const { return Mat3::diagonal(trace(spread)) - spread; }

  /// The inverse of `inertia`.
  static Mat3 spread_for(const Mat3& inertia) { return Mat3::diagonal(trace(inertia) / 2) - inertia; }
};

/// Of the space inside a closed surface that is wound outward, at a density of one.
MassMoments solid_moments(std::span<const Vec3> points, std::span<const Triangle> triangles);

/// Of the surface itself, at a mass of one for each unit of area.
MassMoments shell_moments(std::span<const Vec3> points, std::span<const Triangle> triangles);

/// Of some of the points, each with its mass.
MassMoments point_moments(std::span<const Vec3> points, std::span<const double> masses,
                          std::span<const Index> chosen);

}  // namespace lissom
