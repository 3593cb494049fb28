#pragma once

#include "lissom/contact/pair.hpp"

namespace lissom {

/// A factor on the barrier that fades it out as two edges become parallel, where their distance has no
/// gradient; their ends still meet faces. It is r (2 - r) for r < 1, with r the squared cross product of the
/// edges over a threshold.
template <class S>
struct Fading {
  S value{1};
  std::array<Vector3<S>, 4> gradient{};  ///< at the edges' ends

  Fading() = default;
  Fading(const Vector3<S>& first, const Vector3<S>& second, const S& threshold) {
    const Vector3<S> across = cross(first, second);
    if (!(squared_norm(across) < threshold)) return;
    const S ratio = squared_norm(across) / threshold, rate = S(4) * (S(1) - ratio) / threshold;
    value = ratio * (S(2) - ratio);
    const Vector3<S> by_first = rate * cross(second, across), by_second = rate * cross(across, first);
    gradient = {-by_first, by_first, -by_second, by_second};
  }
};

/// A thousandth of the squared rest lengths of a pair of edges.
inline double parallel_threshold(const ContactSurface& surface, const Pair& pair) {
  const auto& [a, b, c, d] = pair.points;
  return 1e-3 * squared_norm(surface.rest[b] - surface.rest[a]) *
         squared_norm(surface.rest[d] - surface.rest[c]);
}

/// That of any pair.
struct Mollifier : Fading<double> {
  Mollifier(const ContactSurface& surface, const Pair& pair, const Field& points) {
    if (pair.kind != Pair::Kind::edge_edge) return;
    const auto& [a, b, c, d] = pair.points;
    Fading::operator=({points[b] - points[a], points[d] - points[c], parallel_threshold(surface, pair)});
  }
};

}  // namespace lissom
