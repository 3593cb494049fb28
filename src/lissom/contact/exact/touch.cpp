#include "lissom/contact/exact/touch.hpp"

namespace lissom {

std::optional<Separation> between_wholes(const Pair& pair, const PairCorners& corners, const Vec3& way,
                                         double radius, double least_sine) {
  const auto& [a, b, c, d] = corners;
  const bool has_edges = pair.kind == Pair::Kind::edge_edge;
  const Vec3 first = has_edges ? b - a : c - b, second = has_edges ? d - c : d - b,
             offset = has_edges ? a - c : a - b;
  const Vec3 across = cross(first, second);
  const double square = squared_norm(across);
  if (!(square > least_sine * least_sine * squared_norm(first) * squared_norm(second))) return {};
  const Vec3 normal = (dot(across, way) < 0 ? -1 : 1) / std::sqrt(square) * across,
             turned = cross(offset, across) / square;
  const double s = dot(turned, second), t = -dot(turned, first);
  return Separation{dot(normal, offset) - radius, normal,
                    has_edges ? std::array{1 - s, s, -1 - t, t} : std::array{1.0, -1 - s - t, s, t}};
}

Vec3 between(const PairCorners& corners, const std::array<double, 4>& weights) {
  return weights[1] * (corners[1] - corners[0]) + weights[2] * (corners[2] - corners[0]) +
         weights[3] * (corners[3] - corners[0]);
}

Separation Touch::at(const ContactSurface& surface, const Field& points) const {
  if (pair.kind == Pair::Kind::vertex_wall) return separation(surface, pair, points);
  const PairCorners corners = stencil_of(pair, points);
  if (shape == Shape::closest) return less_radius(closest(primitives_of(pair), corners), radius);
  if (shape == Shape::whole) {
    if (const auto whole = between_wholes(pair, corners, apart.normal, radius)) return *whole;
  }
  return {dot(apart.normal, between(corners, apart.weights)) - radius, apart.normal, apart.weights};
}

}  // namespace lissom
