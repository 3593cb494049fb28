#pragma once

#include <numbers>

#include "lissom/geometry/mesh.hpp"

namespace lissom::testing {

/// The surface that a profile of (radius, height) sweeps about z. A radius of 0 is a pole.
inline Mesh lathe(const std::vector<std::array<double, 2>>& profile, Index sides) {
  Mesh mesh;
  std::vector<Index> first;
  for (const auto& [radius, height] : profile) {
    first.push_back(Index(mesh.vertices.size()));
    for (Index side = 0; side < (radius > 0 ? sides : 1); ++side) {
      const double angle = 2 * std::numbers::pi * side / sides;
      mesh.vertices.push_back({radius * std::cos(angle), radius * std::sin(angle), height});
    }
  }
  const auto at = [&](std::size_t ring, Index side) {
    return first[ring] + (profile[ring][0] > 0 ? side % sides : 0);
  };
  for (std::size_t ring = 0; ring + 1 < profile.size(); ++ring) {
    for (Index side = 0; side < sides; ++side) {
      if (profile[ring][0] > 0)
        mesh.triangles.push_back({at(ring, side), at(ring, side + 1), at(ring + 1, side + 1)});
      if (profile[ring + 1][0] > 0)
        mesh.triangles.push_back({at(ring, side), at(ring + 1, side + 1), at(ring + 1, side)});
    }
  }
  return mesh;
}

/// Closed, of radius 1 and height 2, with a wall and a bottom 0.3 thick.
inline Mesh cup(Index sides = 16) {
  return lathe({{0, 0}, {1, 0}, {1, 2}, {0.7, 2}, {0.7, 0.3}, {0, 0.3}}, sides);
}

/// The unit sphere, from its south pole up to this fraction of the way to the north pole.
inline Mesh globe(Index rings, double fraction = 1) {
  std::vector<std::array<double, 2>> profile;
  for (Index ring = 0; ring <= rings; ++ring) {
    const double angle = fraction * std::numbers::pi * ring / rings;
    profile.push_back({ring == rings && fraction == 1 ? 0 : std::sin(angle), -std::cos(angle)});
  }
  return lathe(profile, 2 * rings);
}

}  // namespace lissom::testing
