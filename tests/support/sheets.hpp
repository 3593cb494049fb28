// Square sheets of several grains, and films made of them.
#pragma once

#include <map>
#include <utility>

#include "lissom/geometry/sheet.hpp"
#include "support/models.hpp"

namespace lissom::testing {

enum class Grain : std::uint8_t { alternating, one_way, jittered, delaunay };

inline constexpr std::array<const char*, 4> grain_names{"alternating", "one_way", "jittered", "delaunay"};

/// Lawson's flips, on a sheet that is wound towards +z.
inline void make_delaunay(Mesh& mesh) {
  const auto cotangent = [&](Index at, Index a, Index b) {
    const Vec3 u = mesh.vertices[a] - mesh.vertices[at], v = mesh.vertices[b] - mesh.vertices[at];
    return dot(u, v) / cross(u, v).z;
  };
  for (bool flipped = true; std::exchange(flipped, false);) {
    std::map<std::pair<Index, Index>, std::pair<std::size_t, Index>> seen;
    std::vector<bool> is_new(mesh.triangles.size());
    for (std::size_t face = 0; face < mesh.triangles.size(); ++face) {
      for (int i = 0; i < 3 && !is_new[face]; ++i) {
        const Triangle corners = mesh.triangles[face];
        const Index a = corners[i], b = corners[(i + 1) % 3], c = corners[(i + 2) % 3];
        seen[{a, b}] = {face, c};
        if (!seen.contains({b, a})) continue;
        const auto [other, d] = seen[{b, a}];
        if (is_new[other] || cotangent(c, a, b) + cotangent(d, b, a) > -1e-9) continue;
        mesh.triangles[face] = {c, a, d};
        mesh.triangles[other] = {d, b, c};
        flipped = is_new[face] = is_new[other] = true;
      }
    }
  }
}

/// The rough grains have random diagonals, and vertices that stray by up to a quarter of a cell, though not
/// off the rim.
inline Mesh grained_sheet(Grain grain, const std::array<double, 2>& size, const std::array<Index, 2>& cells) {
  Mesh mesh = make_sheet(size, cells);
  if (grain == Grain::alternating) return mesh;
  Random random(5);
  for (std::size_t face = 0; face < mesh.triangles.size(); face += 2) {
    const bool rises = mesh.triangles[face][2] - mesh.triangles[face][0] == cells[1] + 2;
    if (grain == Grain::one_way ? rises : random.number() > 0) continue;
    const auto [a, b, c] = mesh.triangles[face];
    const Index d = mesh.triangles[face + 1][2];
    mesh.triangles[face] = {a, b, d};
    mesh.triangles[face + 1] = {b, c, d};
  }
  if (grain == Grain::one_way) return mesh;
  for (Vec3& point : mesh.vertices) {
    for (int axis = 0; axis < 2; ++axis) {
      if (point[axis] > 0 && point[axis] < size[axis])
        point[axis] += 0.24 * size[axis] / cells[axis] * random.number();
    }
  }
  if (grain == Grain::delaunay) make_delaunay(mesh);
  return mesh;
}

inline Model film_model(const Mesh& mesh, const FilmMaterial& material) {
  Model model;
  model.add_film("film", mesh, material);
  return model;
}

}  // namespace lissom::testing
