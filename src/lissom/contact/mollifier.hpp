#pragma once

#include "lissom/contact/pair.hpp"

namespace lissom {

/// A factor on the barrier that fades it out as two edges become parallel, where their distance has no
/// gradient; their ends still meet faces. It is r (2 - r) for r < 1, with r the squared cross product of the
/// edges over a thousandth of their squared rest lengths.
struct Mollifier {
  double value = 1;
  std::array<Vec3, 4> gradient{};  ///< at the pair's points

  Mollifier(const ContactSurface& surface, const Pair& pair, const Field& points) {
    if (pair.kind != Pair::Kind::edge_edge) return;
    const auto& [a, b, c, d] = pair.points;
    const Vec3 first = points[b] - points[a], second = points[d] - points[c], across = cross(first, second);
    const double threshold = 1e-3 * squared_norm(surface.rest[b] - surface.rest[a]) *
                             squared_norm(surface.rest[d] - surface.rest[c]);
    if (squared_norm(across) >= threshold) return;
    const double ratio = squared_norm(across) / threshold, rate = 4 * (1 - ratio) / threshold;
    value = ratio * (2 - ratio);
    const Vec3 by_first = rate * cross(second, across), by_second = rate * cross(across, first);
    gradient = {-by_first, by_first, -by_second, by_second};
  }
};

}  // namespace lissom
