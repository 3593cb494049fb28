#include "lissom/geometry/closure.hpp"

#include "lissom/geometry/surface.hpp"
#include "lissom/geometry/winding.hpp"
#include "lissom/math/disjoint_sets.hpp"

namespace lissom {
namespace {

constexpr double pinhole_fraction = 0.01;

// 1 for a closed surface and 0 for a flat one, from points spread evenly over the area.
double filled_view(std::span<const Vec3> vertices, std::span<const Triangle> triangles) {
  constexpr int samples = 128;
  const WindingNumber winding(vertices, triangles);
  double total = 0, passed = 0, sum = 0;
  for (const Triangle& triangle : triangles) total += norm(area_vector(vertices, triangle));
  int taken = 0;
  for (const Triangle& triangle : triangles) {
    const Vec3 area = area_vector(vertices, triangle);
    const Vec3 middle = (vertices[triangle[0]] + vertices[triangle[1]] + vertices[triangle[2]]) / 3.0;
    for (passed += norm(area); (taken + 0.5) * total < samples * passed; ++taken) {
      const Vec3 step = 1e-4 / std::sqrt(norm(area)) * area;
      sum += std::abs(winding.at(middle + step) + winding.at(middle - step));
    }
  }
  return sum / samples;
}

// Equal vertices become one, so that a seam does not join two openings into one whose areas cancel.
std::vector<Triangle> without_seams(std::span<const Vec3> vertices, std::span<const Triangle> triangles) {
  std::vector<Index> order(vertices.size()), first(vertices.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index i) {
    return std::array{vertices[i].x, vertices[i].y, vertices[i].z};
  });
  for (std::size_t i = 0; i < order.size(); ++i)
    first[order[i]] = i > 0 && vertices[order[i]] == vertices[order[i - 1]] ? first[order[i - 1]] : order[i];
  std::vector<Triangle> joined;
  for (const auto& [a, b, c] : triangles) joined.push_back({first[a], first[b], first[c]});
  return joined;
}

// The area that the widest hole spans, leaving out those of three edges.
double widest_opening(std::span<const Vec3> vertices, std::span<const Triangle> triangles) {
  const std::vector<Index> opposite = opposite_sides(triangles);
  std::vector<std::array<Index, 2>> rim;
  for (Index side = 0; side < Index(opposite.size()); ++side) {
    if (opposite[side] == open_side) rim.push_back(side_of(triangles, side));
  }
  DisjointSets holes(vertices.size());
  for (const auto& [from, to] : rim) holes.join(from, to);
  Field areas(vertices.size());
  std::vector<Index> edges(vertices.size());
  for (const auto& [from, to] : rim) {
    const Index hole = holes.find(from);
    areas[hole] += area_vector(vertices, {hole, from, to});
    ++edges[hole];
  }
  double widest = 0;
  for (std::size_t hole = 0; hole < areas.size(); ++hole) {
    if (edges[hole] > 3) widest = std::max(widest, norm(areas[hole]));
  }
  return widest;
}

}  // namespace

Closure closure_of(std::span<const Vec3> vertices, std::span<const Triangle> triangles) {
  if (count_edges(triangles).odd == 0) return Closure::closed;
  if (filled_view(vertices, triangles) <= 0.5) return Closure::sheet;
  const double side = std::cbrt(enclosed_volume(vertices, triangles));
  return widest_opening(vertices, without_seams(vertices, triangles)) < pinhole_fraction * side * side
             ? Closure::leaky
             : Closure::vessel;
}

}  // namespace lissom
