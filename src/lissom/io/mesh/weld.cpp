#include "lissom/io/mesh/weld.hpp"

#include <map>
#include <numeric>

#include "lissom/geometry/surface.hpp"

namespace lissom::mesh_io {
namespace {

std::vector<Index> first_equal_points(std::span<const Vec3> points) {
  std::vector<Index> order(points.size()), first(points.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index i) { return std::tuple(points[i].x, points[i].y, points[i].z, i); });
  for (std::size_t k = 0; k < order.size(); ++k) {
    first[order[k]] = k > 0 && points[order[k]] == points[order[k - 1]] ? first[order[k - 1]] : order[k];
  }
  return first;
}

// Rounding grows with the distance from the origin, but must not swallow the features of a distant part.
double weld_tolerance(const Bounds& bounds) {
  const double size = norm(bounds.size());
  const double reach = std::max(largest_magnitude(bounds.min), largest_magnitude(bounds.max));
  return std::clamp(1e-6 * reach, 1e-6 * size, 1e-4 * size);
}

// The vertices that stay, in cells as wide as the tolerance. They lie further apart, so a cell holds few.
class PointGrid {
 public:
  PointGrid(std::span<const Vec3> points, const Bounds& bounds)
      : points_(points), origin_(bounds.min), tolerance_(weld_tolerance(bounds)) {}

  // A vertex of the grid within the tolerance, or else this one, which is added.
  Index find_or_add(Index vertex) {
    if (tolerance_ == 0) return vertex;
    const Vec3 scaled = (points_[vertex] - origin_) / tolerance_;
    const Cell cell{int(scaled.x), int(scaled.y), int(scaled.z)};
    for (int column = 0; column < 9; ++column) {
      const int x = cell[0] + column / 3 - 1, y = cell[1] + column % 3 - 1;
      const Cell last{x, y, cell[2] + 1};
      for (auto at = cells_.lower_bound({x, y, cell[2] - 1}); at != cells_.end() && at->first <= last; ++at) {
        if (norm(points_[at->second] - points_[vertex]) <= tolerance_) return at->second;
      }
    }
    cells_.emplace(cell, vertex);
    return vertex;
  }

 private:
  using Cell = std::array<int, 3>;
  std::span<const Vec3> points_;
  Vec3 origin_;
  double tolerance_;
  std::multimap<Cell, Index> cells_;
};

}  // namespace

void move_corners(std::vector<Triangle>& triangles, std::span<const Index> target) {
  for (Triangle& triangle : triangles) {
    for (Index& corner : triangle) corner = target[corner];
  }
}

Weld weld(std::span<const Vec3> points, std::vector<Triangle>& triangles) {
  Weld result{first_equal_points(points)};
  move_corners(triangles, result.target);

  std::vector<bool> on_open_edge(points.size());
  Bounds bounds;
  const std::vector<Index> opposite = opposite_sides(triangles);
  for (Index side = 0; side < std::ssize(opposite); ++side) {
    const auto [from, to] = side_of(triangles, side);
    bounds.include(points[from]);
    if (opposite[side] == open_side) on_open_edge[from] = on_open_edge[to] = true;
  }
  PointGrid grid(points, bounds);
  for (Index vertex = 0; vertex < std::ssize(points); ++vertex) {
    Index& target = result.target[vertex];
    target = on_open_edge[vertex] ? grid.find_or_add(vertex) : result.target[target];
    result.widest_gap = std::max(result.widest_gap, norm(points[vertex] - points[target]));
  }
  move_corners(triangles, result.target);
  return result;
}

}  // namespace lissom::mesh_io
