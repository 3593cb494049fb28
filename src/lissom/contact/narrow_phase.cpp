#include "lissom/contact/narrow_phase.hpp"

#include "lissom/contact/hit.hpp"

namespace lissom {
namespace {

Wall wall_between(Wall first, const Wall& last, double time) {
  if (first.center == last.center && first.normal == last.normal) return first;
  first.center += time * (last.center - first.center);
  first.normal = normalized((1 - time) * first.length * first.normal + time * last.length * last.normal);
  first.offset = dot(first.normal, first.center);
  return first;
}

// When the gap to a plane that turns has first fallen by the share `used`. With its normal on the chord, that
// gap is no less than a parabola in time.
double time_at_turning_plane(const Wall& first, const Wall& last, const Vec3& from, const Vec3& to,
                             double skin, double used) {
  const Vec3 normal = first.length * first.normal, swing = last.length * last.normal - normal;
  const Vec3 offset = from - first.center, move = to - last.center - offset;
  const double room = used * (dot(normal, offset) - skin * first.length);
  const double slope = dot(swing, offset) + dot(normal, move) - skin * (last.length - first.length);
  const double divisor = std::sqrt(slope * slope - 4 * dot(swing, move) * room) - slope;
  return divisor > 0 ? 2 * room / divisor : forever;
}

// The gap to any other wall is linear or concave along a line, so it is least at one of the ends.
std::optional<Impact> wall_impact(const Wall& wall, const Wall& last, const Pair& pair, const Vec3& from,
                                  const Vec3& to, double skin, double kept) {
  const double start = wall_separation(wall, from, skin).gap, end = wall_separation(last, to, skin).gap;
  if (start <= 0) return Impact{pair, 0, wall_separation(wall, from, skin)};
  const bool turns = wall.is_plane && wall.normal != last.normal;
  double time = turns ? time_at_turning_plane(wall, last, from, to, skin, 1 - kept)
                      : (1 - kept) * start / (start - end);
  if ((turns ? time > 1 : end >= kept * start) && end > 0) return {};
  if (!wall.is_plane) {
    // The positive root of |offset + time x move| = radius - kept x start, without cancellation.
    const Vec3 offset = from - wall.center, move = to - from - (last.center - wall.center);
    const double room = (1 - kept) * start * (2 * norm(offset) + (1 - kept) * start);
    const double outward = dot(offset, move), root = std::sqrt(outward * outward + squared_norm(move) * room);
    time = outward > 0 ? room / (root + outward) : (root - outward) / squared_norm(move);
  }
  time = time > 0 ? std::min(time, 1.0) : 0;
  return Impact{pair, time, wall_separation(wall_between(wall, last, time), from + time * (to - from), skin)};
}

bool shares_a_rigid(const ContactSurface& surface, const Pair& pair) {
  if (surface.model.rigids.empty() || pair.kind == Pair::Kind::vertex_wall) return false;
  const auto carries = [&](std::span<const Index> whole, std::span<const Index> other) {
    const Index rigid = surface.rigid_of[whole[0]];
    const auto is_embedded = [&](Index point) { return surface.rigid_of[point] == rigid; };
    return rigid >= 0 && std::ranges::all_of(whole, is_embedded) && std::ranges::any_of(other, is_embedded);
  };
  const std::size_t split = pair.split();
  const std::span<const Index> points = pair.points;
  return carries(points.first(split), points.subspan(split)) ||
         carries(points.subspan(split), points.first(split));
}

// Neighbours in the film's plane may come to half their distance, which lets it fold flat. Layers that lie on
// each other keep nearly all of theirs.
double most_radius_of(const ContactSurface& surface, const Pair& pair, const Closest& rest) {
  const auto across = [&](int corner) {
    return std::abs(dot(rest.normal, surface.film_normals[pair.points[corner]]));
  };
  return rest.distance * std::max(0.5, 0.9 * std::min(across(0), across(3)));
}

}  // namespace

Wall::Wall(const Collider& collider)
    : is_plane(collider.shape == Collider::Shape::plane),
      center(is_plane ? collider.offset * collider.normal : collider.center),
      normal(collider.normal),
      offset(collider.offset),
      radius(collider.radius) {}

Wall::Wall(const ContactSurface& surface, Index object, const Field& points)
    : Wall(collider_of(surface, object)) {
  const Index origin = surface.objects[object].pose_points;
  if (origin < 0) return;
  center = points[origin];
  if (!is_plane) return;
  const Vec3 turned = surface.pose_of(object, points).rotation * normal;
  length = norm(turned);
  normal = turned / length;
  offset = dot(normal, center);
}

bool can_meet(const ContactSurface& surface, Index first, Index second) {
  const Index body = surface.objects[first].body;
  if (const Index other = surface.objects[second].body; body != other)
    return !surface.model.are_excluded(body, other);
  return body >= 0 && surface.model.meets_itself(surface.model.bodies[body]) &&
         surface.model.bodies[body].kind != Body::Kind::rigid;
}

bool are_surely_apart(const ContactSurface& surface, const Pair& pair, double distance) {
  const PairCorners corners = stencil_of(pair, surface.rest);
  const Vec3 way = corners[0] - corners[3];
  return distance_along(way, primitives_of(pair), corners) > distance * norm(way);
}

double radius_of(const ContactSurface& surface, const Pair& pair) {
  const auto [first, second] = objects_of(surface, pair);
  const double radius = surface.objects[first].radius + surface.objects[second].radius;
  if (radius == 0 || !surface.objects[first].is_film || !are_one_surface(surface, first, second) ||
      are_surely_apart(surface, pair, 2 * radius))
    return radius;
  const Closest rest = closest(primitives_of(pair), stencil_of(pair, surface.rest));
  return std::min(radius, most_radius_of(surface, pair, rest));
}

double rest_gap_of(const ContactSurface& surface, const Pair& pair) {
  const auto [first, second] = objects_of(surface, pair);
  return are_one_surface(surface, first, second) ? separation(surface, pair, surface.rest).gap : forever;
}

std::optional<RestingPair> resting_of(const ContactSurface& surface, const Pair& pair) {
  if (shares_a_rigid(surface, pair)) return {};
  const auto [first, second] = objects_of(surface, pair);
  if (!are_one_surface(surface, first, second)) return RestingPair{forever, forever};
  const PairCorners corners = stencil_of(pair, surface.rest);
  double size = 0;
  for (const Vec3& corner : corners) size = std::max(size, largest_magnitude(corner));
  const Closest rest = closest(primitives_of(pair), corners);
  if (rest.distance <= 64 * std::numeric_limits<double>::epsilon() * size) return {};
  const double most_radius = surface.objects[first].is_film ? most_radius_of(surface, pair, rest) : forever;
  const double radius = surface.objects[first].radius + surface.objects[second].radius;
  return RestingPair{rest.distance - std::min(radius, most_radius), most_radius};
}

bool is_joined(const ContactSurface& surface, const Pair& pair) { return !resting_of(surface, pair); }

std::optional<Impact> impact_of(const ContactSurface& surface, const Pair& pair, const Field& from,
                                const Field& to, double kept, double range) {
  if (pair.kind == Pair::Kind::vertex_wall) {
    return wall_impact({surface, pair.wall, from}, {surface, pair.wall, to}, pair, from[pair.points[0]],
                       to[pair.points[0]], radius_at(surface, pair.points[0]), kept);
  }
  const Passage passage{primitives_of(pair), stencil_of(pair, from), stencil_of(pair, to)};
  const double radius = radius_of(surface, pair);
  const auto [time, nearest] = hit_of(passage, radius, kept, range);
  if (time == forever) return {};
  return Impact{pair, time, less_radius(nearest, radius)};
}

}  // namespace lissom
