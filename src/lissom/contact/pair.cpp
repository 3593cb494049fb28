#include "lissom/contact/pair.hpp"

#include "lissom/contact/narrow_phase.hpp"

namespace lissom {

Separation separation(const ContactSurface& surface, const Pair& pair, const Field& points) {
  if (pair.kind == Pair::Kind::vertex_wall) {
    return wall_separation(Wall(surface, pair.wall, points), points[pair.points[0]],
                           radius_at(surface, pair.points[0]));
  }
  return less_radius(closest(primitives_of(pair), stencil_of(pair, points)), radius_of(surface, pair));
}

std::array<Index, 2> objects_of(const ContactSurface& surface, const Pair& pair) {
  return {surface.object_of[pair.points[0]],
          pair.kind == Pair::Kind::vertex_wall ? pair.wall : surface.object_of[pair.points[3]]};
}

}  // namespace lissom
