#include "lissom/geometry/surface.hpp"

#include "lissom/geometry/matching.hpp"

namespace lissom {
namespace {

template <class Repeat>
void for_each_repeated_side(std::span<const Triangle> triangles, const Repeat& repeat) {
  Index last = -1;
  for (const Triangle& triangle : triangles) last = std::max({last, triangle[0], triangle[1], triangle[2]});
  const auto ends = [&](Index side) { return side_of(triangles, side); };
  for_each_repeat(Index(3 * triangles.size()), last + 1, ends, repeat);
}

}  // namespace

std::vector<Triangle> boundary_faces(std::span<const Tet> tets, Index vertex_count) {
  const auto corners = [&](Index face) {
    const Tet& tet = tets[face >> 2];
    const auto& [a, b, c] = tet_faces[face & 3];
    return Triangle{tet[a], tet[b], tet[c]};
  };
  const auto count = Index(4 * tets.size());
  std::vector<char> shared(count);
  for_each_repeat(count, vertex_count, corners,
                  [&](Index face, Index first) { shared[face] = shared[first] = 1; });
  std::vector<Triangle> faces;
  faces.reserve(std::ranges::count(shared, 0));
  for (Index face = 0; face < count; ++face) {
    if (shared[face] == 0) faces.push_back(corners(face));
  }
  return faces;
}

std::vector<Index> vertices_of(std::span<const Triangle> triangles, Index vertex_count) {
  std::vector<bool> used(vertex_count);
  for (const Triangle& triangle : triangles) {
    for (const Index vertex : triangle) used[vertex] = true;
  }
  std::vector<Index> vertices;
  for (Index vertex = 0; vertex < vertex_count; ++vertex) {
    if (used[vertex]) vertices.push_back(vertex);
  }
  return vertices;
}

std::vector<Index> opposite_sides(std::span<const Triangle> triangles) {
  std::vector<Index> opposite(3 * triangles.size(), open_side);
  for_each_repeated_side(triangles, [&](Index side, Index first) {
    if (opposite[first] == open_side) {
      opposite[first] = side;
      opposite[side] = first;
      return;
    }
    if (opposite[first] >= 0) opposite[opposite[first]] = crowded_side;
    opposite[first] = opposite[side] = crowded_side;
  });
  return opposite;
}

EdgeCensus count_edges(std::span<const Triangle> triangles) {
  std::vector<Index> faces(3 * triangles.size(), 1);  // gathered on each edge's first side
  for_each_repeated_side(triangles, [&](Index side, Index first) {
    faces[side] = 0;
    ++faces[first];
  });
  return {Index(std::ranges::count(faces, 1)),
          Index(std::ranges::count_if(faces, [](Index n) { return n > 2; })),
          Index(std::ranges::count_if(faces, [](Index n) { return n % 2 == 1; }))};
}

double enclosed_volume(std::span<const Vec3> points, std::span<const Triangle> triangles) {
  double volume = 0;
  for (const Triangle& triangle : triangles) {
    // Cones from a point of the surface lose no digits to a distant origin.
    volume += dot(points[triangle[0]] - points[triangles[0][0]], area_vector(points, triangle));
  }
  return volume / 3;
}

}  // namespace lissom
