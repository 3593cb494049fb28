#include "lissom/contact/hard_surface.hpp"

#include <numbers>

#include "lissom/geometry/surface.hpp"

namespace lissom {
namespace {

constexpr double curved_fraction = 0.2;  // of the range: the skin of a finely curved mesh
constexpr double flat_fraction = 1e-3;   // and of any other, which covers coordinates of seven digits
constexpr Index few_edges = 500;         // no skin is worth saving so few

// Calls `visit(side, radians, width)` for each edge of two faces, with the angle between them, whatever their
// winding, and the height of the narrower.
template <class Visit>
void for_each_hinge(std::span<const Vec3> vertices, std::span<const Triangle> triangles, const Visit& visit) {
  const std::vector<Index> opposite = opposite_sides(triangles);
  for (Index side = 0; side < Index(opposite.size()); ++side) {
    if (opposite[side] < side) continue;
    const std::array<Index, 2> ends = side_of(triangles, side);
    const Vec3 &from = vertices[ends[0]], edge = vertices[ends[1]] - from;
    const auto wing = [&](Index own) {
      return cross(edge, vertices[triangles[own / 3][(own + 2) % 3]] - from);
    };
    const Vec3 first = wing(side), second = -wing(opposite[side]);
    const double least = std::min(norm(first), norm(second));
    if (least > 0)
      visit(side, std::atan2(norm(cross(first, second)), dot(first, second)), least / norm(edge));
  }
}

// Whether many edges are bent, but stand out by less than the skin.
bool is_finely_curved(std::span<const Vec3> vertices, std::span<const Triangle> triangles, double range) {
  Index count = 0;
  for_each_hinge(vertices, triangles, [&](Index, double radians, double width) {
    count += Index(radians > 1e-3 && radians < 0.5 && radians * width / 2 < curved_fraction * range);
  });
  return count > few_edges;
}

}  // namespace

CoarseSurface hard_surface(std::span<const Vec3> vertices, std::span<const Triangle> triangles,
                           const ContactOptions& options, double range) {
  if (!options.simplifies) return {{triangles.begin(), triangles.end()}};
  if (is_finely_curved(vertices, triangles, range)) {
    CoarseSurface coarse = coarsen(vertices, triangles, curved_fraction * range);
    if (coarse.triangles.size() < 3 * triangles.size() / 4) return coarse;
  }
  return coarsen(vertices, triangles, flat_fraction * range);
}

double skin_reach(std::span<const Vec3> vertices, std::span<const Triangle> triangles, double range) {
  return is_finely_curved(vertices, triangles, range) ? 2 * curved_fraction * range : 0;
}

std::vector<std::array<Index, 2>> flat_edges(std::span<const Vec3> vertices,
                                             std::span<const Triangle> triangles) {
  std::vector<std::array<Index, 2>> edges;
  for_each_hinge(vertices, triangles, [&](Index side, double radians, double) {
    const auto [from, to] = side_of(triangles, side);
    if (radians < 1e-13) edges.push_back({std::min(from, to), std::max(from, to)});
  });
  return edges;
}

std::vector<double> sharpness_of(std::span<const Vec3> vertices, std::span<const Triangle> triangles) {
  constexpr double right_angle = std::numbers::pi / 2;
  const std::vector<Index> opposite = opposite_sides(triangles);
  std::vector<double> lack(vertices.size());
  for (const Index vertex : vertices_of(triangles, Index(vertices.size()))) lack[vertex] = 4;
  for (Index side = 0; side < Index(opposite.size()); ++side) {
    const auto [from, to] = side_of(triangles, side);
    const Vec3 ahead = vertices[to] - vertices[from];
    const Vec3 behind = vertices[triangles[side / 3][(side + 2) % 3]] - vertices[from];
    lack[from] -= std::atan2(norm(cross(ahead, behind)), dot(ahead, behind)) / right_angle;
    if (opposite[side] != open_side) continue;
    --lack[from];  // a straight rim has half of the angle
    --lack[to];
  }
  for (double& one : lack) one = std::clamp(one, 0.0, 1.0);
  return lack;
}

}  // namespace lissom
