#include "lissom/io/robot/shapes.hpp"

#include <numbers>

#include "lissom/geometry/box.hpp"
#include "lissom/geometry/box_tree.hpp"
#include "lissom/geometry/coarsen.hpp"
#include "lissom/geometry/surface.hpp"

namespace lissom::robot {
namespace {

constexpr Index segments = 32;

/// `rings` are (radius, z) from the bottom up, between two poles.
Mesh lathed(double half_height, std::span<const std::array<double, 2>> rings) {
  Mesh mesh{.vertices = {{0, 0, -half_height}, {0, 0, half_height}}};
  for (const auto& [radius, z] : rings) {
    for (Index i = 0; i < segments; ++i) {
      const double angle = 2 * std::numbers::pi * i / segments;
      mesh.vertices.push_back({radius * std::cos(angle), radius * std::sin(angle), z});
    }
  }
  const auto at = [](Index ring, Index i) { return 2 + ring * segments + i % segments; };
  const auto last = Index(rings.size()) - 1;
  for (Index i = 0; i < segments; ++i) {
    mesh.triangles.push_back({0, at(0, i + 1), at(0, i)});
    for (Index ring = 0; ring < last; ++ring) {
      mesh.triangles.push_back({at(ring, i), at(ring, i + 1), at(ring + 1, i + 1)});
      mesh.triangles.push_back({at(ring, i), at(ring + 1, i + 1), at(ring + 1, i)});
    }
    mesh.triangles.push_back({1, at(last, i), at(last, i + 1)});
  }
  return mesh;
}

/// Adds the triangles of `other`, and the vertices that they use and that have no number in `numbers` yet.
void append(Mesh& mesh, const Mesh& other, std::vector<Index> numbers = {}) {
  numbers.resize(other.vertices.size(), -1);
  for (Triangle triangle : other.triangles) {
    for (Index& corner : triangle) {
      if (numbers[corner] < 0) {
        numbers[corner] = Index(mesh.vertices.size());
        mesh.vertices.push_back(other.vertices[corner]);
      }
      corner = numbers[corner];
    }
    mesh.triangles.push_back(triangle);
  }
}

/// The two as one closed shell, if they lie against each other in faces whose corners they share.
std::optional<Mesh> fused(const Mesh& one, const Mesh& other) {
  const Bounds bounds = bounds_of(one.vertices);
  const double rounding = 1e-6 * norm(bounds.size());
  std::vector<Bounds> boxes;
  std::optional<BoxTree> tree;
  std::vector<Index> twins(other.vertices.size(), -1);
  std::vector<bool> is_shared(one.vertices.size());
  for (std::size_t i = 0; i < twins.size(); ++i) {
    const auto is_near = [&](const Bounds& box) { return gap_to(box, other.vertices[i]) <= rounding; };
    if (!is_near(bounds)) continue;
    if (!tree) {
      for (const Vec3& point : one.vertices) boxes.push_back({point, point});
      tree.emplace(boxes);
    }
    if (tree->find(is_near, [&](Index twin) { return (twins[i] = twin) >= 0; })) is_shared[twins[i]] = true;
  }
  if (std::ranges::count(is_shared, true) < 3) return {};

  Mesh first = one, second = other;
  const auto cut_out = [](Mesh& mesh, const auto& is_seam) {
    Vec3 area;
    std::erase_if(mesh.triangles, [&](const Triangle& face) {
      const bool goes = std::ranges::all_of(face, is_seam);
      if (goes) area += area_vector(mesh.vertices, face);
      return goes;
    });
    return area;
  };
  const Vec3 front = cut_out(first, [&](Index vertex) { return bool(is_shared[vertex]); }),
             back = cut_out(second, [&](Index vertex) { return twins[vertex] >= 0; });
  if (!(dot(front, back) < 0) || first.triangles.empty() || second.triangles.empty()) return {};
  append(first, second, std::move(twins));
  const EdgeCensus edges = count_edges(first.triangles);
  return edges.open + edges.non_manifold == 0 ? std::optional(std::move(first)) : std::nullopt;
}

}  // namespace

Mesh box_surface(const Vec3& half_size) {
  const Mesh box = make_box(2.0 * half_size, {1, 1, 1});
  return posed({.vertices = box.vertices, .triangles = boundary_faces(box.tets, 8)}, {.shift = -half_size});
}

Mesh cylinder_surface(double radius, double half_length) {
  const std::array<double, 2> rings[]{{radius, -half_length}, {radius, half_length}};
  return lathed(half_length, rings);
}

Mesh capsule_surface(double radius, double half_length) {
  constexpr int quarter = segments / 4;
  std::vector<std::array<double, 2>> rings;
  for (int i = 1 - quarter; i < quarter; ++i) {
    const double latitude = std::numbers::pi / 2 * i / quarter;
    const double ring = radius * std::cos(latitude), z = radius * std::sin(latitude);
    if (i <= 0) rings.push_back({ring, z - half_length});
    if (i > 0 || (i == 0 && half_length > 0)) rings.push_back({ring, z + half_length});
  }
  return lathed(radius + half_length, rings);
}

Mesh ellipsoid_surface(const Vec3& radii) { return stretched(capsule_surface(1, 0), radii); }

Mesh stretched(Mesh surface, const Vec3& factors) {
  for (Vec3& point : surface.vertices) point = times(factors, point);
  if (factors.x * factors.y * factors.z < 0) {
    for (Triangle& triangle : surface.triangles) std::swap(triangle[1], triangle[2]);
  }
  return surface;
}

Mesh posed(Mesh surface, const Pose& pose) {
  for (Vec3& point : surface.vertices) point = pose(point);
  return surface;
}

Mesh coarsened(const Mesh& surface, double tolerance) {
  Mesh coarse;
  append(coarse, {.vertices = surface.vertices,
                  .triangles = coarsen(surface.vertices, surface.triangles, tolerance).triangles});
  return coarse;
}

Mesh joined(std::span<const Mesh> surfaces) {
  std::vector<Mesh> shells;
  for (const Mesh& surface : surfaces) {
    const auto takes_it = [&](Mesh& shell) {
      std::optional<Mesh> both = fused(shell, surface);
      if (both) shell = std::move(*both);
      return both.has_value();
    };
    if (std::ranges::none_of(shells, takes_it)) shells.push_back(surface);
  }
  Mesh all;
  for (const Mesh& shell : shells) append(all, shell);
  return all;
}

}  // namespace lissom::robot
