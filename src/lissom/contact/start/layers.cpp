#include "lissom/contact/start/layers.hpp"

#include "lissom/contact/start/escape.hpp"
#include "lissom/geometry/distance.hpp"
#include "lissom/geometry/surface.hpp"

namespace lissom::start {

Trim part_layers(const Piece& film, double gap) {
  Field normals(film.points.size());
  std::vector<double> areas(normals.size());
  for (const Triangle& face : film.faces) {
    const Vec3 area = area_vector(film.points, face);
    for (const Index point : face) normals[point] += area, areas[point] += norm(area);
  }
  // What coordinates of seven digits leave of no distance.
  const double rounding = 1e-6 * std::max(norm(film.bounds.min), norm(film.bounds.max));
  Field moves(normals.size());
  parallel_for(moves.size(), 256, [&](std::size_t point) {
    if (2 * norm(normals[point]) <= areas[point]) return;  // the layers join there
    const Vec3 &place = film.points[point], normal = normalized(normals[point]);
    film.find_faces({place, place}, film.radius, [&](Index face) {
      const auto [a, b, c] = film.corners(face);
      if (std::ranges::count(film.faces[face], Index(point)) > 0 ||
          dot(normal, unit_normal({a, b, c})) > -0.9)
        return false;
      const Closest near = closest(Primitives::point_triangle, {place, a, b, c});
      const double height = near.distance * dot(near.normal, normal);
      if (near.distance > std::min(film.radius, 2 * std::abs(height) + rounding)) return false;
      const double side = height < -std::min(rounding, film.radius / 10) ? -1 : 1;
      moves[point] = (side * (film.radius + with_spare * gap / 2) - height / 2) * normal;
      return true;
    });
  });
  Trim trim;
  for (std::size_t point = 0; point < moves.size(); ++point) {
    if (moves[point] != Vec3()) trim.moves[film.vertex_of[point]] = moves[point];
  }
  return trim;
}

}  // namespace lissom::start
