#include "lissom/contact/narrow_phase.hpp"

#include "lissom/geometry/ccd.hpp"

namespace lissom {
namespace {

// A pair that passes closer than this share of the gap that it should keep counts as colliding.
constexpr double grazing = 1e-6;

// The gap to a wall is linear or concave along a line, so it is least at one of the ends.
std::optional<Hit> wall_hit(const Collider& wall, const Pair& pair, const Vec3& from, const Vec3& to,
                            double kept) {
  const double start = wall_separation(wall, from).gap, end = wall_separation(wall, to).gap;
  if (start <= 0) return Hit{pair, 0, wall_separation(wall, from)};
  if (end >= kept * start && end > 0) return {};
  double time = (1 - kept) * start / (start - end);
  if (wall.shape == Collider::Shape::hollow_sphere) {
    // The positive root of |offset + time x move| = radius - kept x start, without cancellation.
    const Vec3 offset = from - wall.center, move = to - from;
    const double room = (1 - kept) * start * (2 * norm(offset) + (1 - kept) * start);
    const double outward = dot(offset, move), root = std::sqrt(outward * outward + squared_norm(move) * room);
    time = outward > 0 ? room / (root + outward) : (root - outward) / squared_norm(move);
  }
  time = time > 0 ? std::min(time, 1.0) : 0;
  return Hit{pair, time, wall_separation(wall, from + time * (to - from))};
}

// Whether a pair ends face on, with less than `kept` of the gap that it began with along that normal.
bool ends_pressed(const Passage& passage, double radius, double kept, double least_gap) {
  const Closest end = closest(passage.primitives, passage.to);
  const double gap = end.distance - radius;
  if (gap >= least_gap || std::ranges::count(end.weights, 0.0) > 0) return false;
  double start = -radius;
  for (int i = 1; i < 4; ++i) start += end.weights[i] * dot(end.normal, passage.from[i] - passage.from[0]);
  return gap < kept * start;
}

}  // namespace

bool can_meet(const ContactSurface& surface, Index first, Index second) {
  const Index body = surface.objects[first].body;
  return body != surface.objects[second].body || (body >= 0 && surface.model.contact.self_collision);
}

bool is_joined(const ContactSurface& surface, const Pair& pair) {
  const auto [first, second] = objects_of(surface, pair);
  if (first != second) return false;
  const Stencil corners = stencil_of(pair, surface.rest);
  double size = 0;
  for (const Vec3& corner : corners) size = std::max(size, largest_magnitude(corner));
  return closest(primitives_of(pair), corners).distance <= 64 * std::numeric_limits<double>::epsilon() * size;
}

std::optional<Hit> hit_of(const ContactSurface& surface, const Pair& pair, const Field& from, const Field& to,
                          double kept, double range) {
  if (pair.kind == Pair::Kind::vertex_wall) {
    return wall_hit(collider_of(surface, pair.wall), pair, from[pair.points[0]], to[pair.points[0]], kept);
  }
  const Passage passage{primitives_of(pair), stencil_of(pair, from), stencil_of(pair, to)};
  const double radius = radius_of(surface, pair);
  const double start = closest(passage.primitives, passage.from).distance - radius;
  const auto time_at_gap = [&](double gap, double end) {
    return time_of_approach(passage, radius + gap, 0.02 * std::min(gap, start - gap), end);
  };
  std::optional<double> time = 0;
  if (start > 0) {
    const double least_gap = kept * std::min(start, range);
    time = time_at_gap(least_gap, 1);
    if (!time) return {};
    const bool collides = time_at_gap(grazing * least_gap, 1 / (1 - kept)).has_value();
    if (!collides && !ends_pressed(passage, radius, kept, least_gap)) return {};
    if (start > range) time = std::min(*time, time_at_gap(kept * start, 1).value_or(1));
  }
  return Hit{pair, *time, less_radius(closest(passage.primitives, passage.at(*time)), radius)};
}

}  // namespace lissom
