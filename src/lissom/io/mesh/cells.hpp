// The shapes of the cells in mesh files, and how they are cut into tets and triangles.
#pragma once

#include "lissom/geometry/mesh.hpp"

namespace lissom::mesh_io {

/// Corners are in the order that all the formats share: around the base, then around the top or the apex.
enum class Shape : std::uint8_t { none, point, line, triangle, quad, polygon, tet, pyramid, wedge, hex };

constexpr int dimension_of(Shape shape) {
  return shape >= Shape::tet ? 3 : shape >= Shape::triangle ? 2 : int(shape == Shape::line);
}

/// 0 for a polygon, which has any number.
constexpr int corner_count(Shape shape) { return std::array{0, 1, 2, 3, 4, 0, 4, 5, 6, 8}[int(shape)]; }

/// Whether so many nodes can only be a higher order of the shape. Gmsh writes such cells under a linear type
/// where a format has no better one.
constexpr bool is_higher_order(Shape shape, std::size_t nodes) {
  return nodes > 2 * std::size_t(corner_count(shape));
}

/// A kind of element. Nodes past the corners are those of a higher order.
struct ElementType {
  Shape shape;
  int nodes;
};

/// The corners of a volume's face, wound outward. A triangle repeats its last corner.
using Face = std::array<int, 4>;

/// In the order of Abaqus's S1, S2 and so on.
std::span<const Face> faces_of(Shape shape);

/// Appends the tets of a pyramid, wedge or hex, which may be wound either way or have repeated corners.
/// Each quad face is cut through its lowest vertex, so that neighbours agree.
void split_volume(Shape shape, std::span<const Index> corners, std::span<const Vec3> points,
                  std::vector<Tet>& tets);

/// Appends the triangles into which `split_volume` cuts a face.
void split_face(std::span<const Index> corners, std::vector<Triangle>& triangles);

/// Appends triangles that cover a polygon, concave or not, and keep its winding.
void split_polygon(std::span<const Index> corners, std::span<const Vec3> points,
                   std::vector<Triangle>& triangles);

}  // namespace lissom::mesh_io
