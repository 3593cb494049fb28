#include "lissom/contact/start/piece.hpp"

#include "lissom/contact/narrow_phase.hpp"
#include "lissom/geometry/surface.hpp"
#include "lissom/math/disjoint_sets.hpp"

namespace lissom::start {
namespace {

/// The hull of the corners that are not embedded in the rigid, if there are any.
std::optional<Corners> free_corners(const Facet& facet, Index rigid) {
  const auto free = std::ranges::find_if(facet.rigids, [&](Index other) { return other != rigid; });
  if (free == facet.rigids.end()) return {};
  Corners corners = facet.corners;
  for (int i = 0; i < 3; ++i) {
    if (facet.rigids[i] == rigid) corners[i] = facet.corners[free - facet.rigids.begin()];
  }
  return corners;
}

/// The edge that leaves a corner, if not both of its ends are embedded in the rigid.
std::optional<Corners> loose_edge(const Facet& facet, int corner, Index rigid) {
  const int next = (corner + 1) % 3;
  if (facet.rigids[corner] == rigid && facet.rigids[next] == rigid) return {};
  Corners corners = facet.corners;
  corners[(corner + 2) % 3] = corners[corner];
  return corners;
}

/// A point of the first piece that lies in the second. Attached pieces may cross, so every free point counts.
std::optional<Vec3> buried_point(const Piece& piece, const Piece& holder, const Vec3& offset) {
  if (std::ranges::any_of(piece.rigids, [&](Index rigid) { return holder.is_embedded_in(rigid); })) {
    for (std::size_t point = 0; point < piece.points.size(); ++point) {
      if (!holder.is_embedded_in(piece.rigid_of[point]) && holder.holds(piece.points[point] + offset))
        return piece.points[point];
    }
    return {};
  }
  for (const Index seed : piece.seeds) {
    if (holder.holds(piece.points[seed] + offset)) return piece.points[seed];
  }
  return {};
}

Gap wall_gap(const Piece& part, const Piece& wall, const Vec3& offset, double most) {
  Gap least{most};
  for (const Vec3& point : part.points) {
    const Separation apart = wall_separation(part, wall, point + offset);
    if (apart.gap < least.width) least = {apart.gap, point, apart.normal};
  }
  return least;
}

}  // namespace

Corners shifted(Corners corners, const Vec3& shift) {
  for (Vec3& corner : corners) corner += shift;
  return corners;
}

Vec3 unit_normal(const Corners& corners) {
  const Vec3 normal = cross(corners[1] - corners[0], corners[2] - corners[0]);
  return squared_norm(normal) > 0 ? normalized(normal) : Vec3{};
}

double distance(const Bounds& first, const Bounds& second) {
  const Vec3 below = first.min - second.max, above = second.min - first.max;
  return norm({std::max({below.x, above.x, 0.0}), std::max({below.y, above.y, 0.0}),
               std::max({below.z, above.z, 0.0})});
}

std::optional<Vec3> piercing(const Vec3& from, const Vec3& to, const Corners& triangle) {
  const auto& [a, b, c] = triangle;
  const Vec3 normal = cross(b - a, c - a);
  const double start = dot(normal, from - a), end = dot(normal, to - a);
  if ((start > 0) == (end > 0)) return {};
  const double rounding = 1e-14 * norm(b - a) * norm(c - a) * (norm(from) + norm(to) + norm(a));
  if (std::min(std::abs(start), std::abs(end)) <= rounding) return {};
  const Vec3 place = from + (start / (start - end)) * (to - from);
  for (int i = 0; i < 3; ++i) {
    if (dot(normal, cross(triangle[(i + 1) % 3] - triangle[i], place - triangle[i])) < 0) return {};
  }
  return place;
}

Nearness nearness(const Corners& first, const Corners& second) {
  for (int i = 0; i < 3; ++i) {
    std::optional<Vec3> place = piercing(first[i], first[(i + 1) % 3], second);
    if (!place) place = piercing(second[i], second[(i + 1) % 3], first);
    if (place) return {0, {}, *place, {1, 1, 1}};
  }
  Nearness least;
  const auto offer = [&](double distance, const Vec3& normal, const std::array<double, 3>& weights) {
    if (distance >= least.distance) return;
    least = {distance, normal, weights[0] * first[0] + weights[1] * first[1] + weights[2] * first[2],
             weights};
  };
  for (int i = 0; i < 3; ++i) {
    const int next = (i + 1) % 3;
    std::array<double, 3> weights{};
    weights[i] = 1;
    const Closest ours = closest(Primitives::point_triangle, {first[i], second[0], second[1], second[2]});
    offer(ours.distance, ours.normal, weights);
    const Closest theirs = closest(Primitives::point_triangle, {second[i], first[0], first[1], first[2]});
    offer(theirs.distance, -theirs.normal, {-theirs.weights[1], -theirs.weights[2], -theirs.weights[3]});
    for (int k = 0; k < 3; ++k) {
      const Closest edges =
          closest(Primitives::edge_edge, {first[i], first[next], second[k], second[(k + 1) % 3]});
      weights[i] = edges.weights[0];
      weights[next] = edges.weights[1];
      offer(edges.distance, edges.normal, weights);
    }
  }
  return least;
}

Nearness nearness(const Facet& first, const Facet& second) {
  const auto shared = std::ranges::find_if(
      first.rigids, [&](Index rigid) { return rigid >= 0 && std::ranges::count(second.rigids, rigid) > 0; });
  if (shared == first.rigids.end()) return nearness(first.corners, second.corners);
  Nearness least;
  const auto offer = [&](const std::optional<Corners>& ours, const std::optional<Corners>& theirs) {
    if (!ours || !theirs) return;
    if (const Nearness near = nearness(*ours, *theirs); near.distance < least.distance) least = near;
  };
  offer(free_corners(first, *shared), second.corners);
  offer(first.corners, free_corners(second, *shared));
  for (int i = 0; i < 9; ++i) offer(loose_edge(first, i / 3, *shared), loose_edge(second, i % 3, *shared));
  for (int i = 0; i < 3; ++i) least.weights[i] = double(first.rigids[i] != *shared);
  return least;
}

Separation wall_separation(const Piece& part, const Piece& other, const Vec3& point) {
  return lissom::wall_separation(Wall(other.wall), point, part.radius);
}

void Piece::index() {
  DisjointSets surfaces(points.size());
  for (const Triangle& face : faces) {
    for (const Index corner : face) surfaces.join(face[0], corner);
  }
  bounds = bounds_of(points);
  tree = BoxTree(boxes_of(points, faces));
  enclosure.reset();
  seeds.clear();
  for (const Index point : vertices_of(faces, Index(points.size()))) {
    if (surfaces.find(point) == point) seeds.push_back(point);
  }
}

Corners Piece::corners(Index face) const {
  const auto& [a, b, c] = faces[face];
  return {points[a], points[b], points[c]};
}

Facet Piece::facet(Index face) const {
  const auto& [a, b, c] = faces[face];
  return {corners(face), {rigid_of[a], rigid_of[b], rigid_of[c]}};
}

bool Piece::holds(const Vec3& point) const {
  if (!has_inside) return false;
  if (distance(bounds, {point, point}) > 0) return surrounds();
  if (!enclosure) enclosure.emplace(points, faces);
  return enclosure->locate(point) != (surrounds() ? Location::inside : Location::outside);
}

double Piece::distance_to(const Vec3& point) const {
  double least = forever;
  tree.find(
      [&](const Bounds& box) {
        return distance(box, {point, point}) < least;
      },
      [&](Index face) {
        const auto [a, b, c] = corners(face);
        least = std::min(least, closest(Primitives::point_triangle, {point, a, b, c}).distance);
        return false;
      });
  return least;
}

bool Piece::find_faces(const Bounds& box, double reach, const std::function<bool(Index)>& found) const {
  const auto is_near = [&](const Bounds& other) {
    return other.min.x - box.max.x <= reach && box.min.x - other.max.x <= reach &&
           other.min.y - box.max.y <= reach && box.min.y - other.max.y <= reach &&
           other.min.z - box.max.z <= reach && box.min.z - other.max.z <= reach;
  };
  return tree.find(is_near, found);
}

bool find_near_faces(const Piece& part, const Piece& other, const Vec3& offset, double gap,
                     const std::function<bool(const Facet&, const Facet&)>& found) {
  const double reach = gap + part.radius + other.radius;
  // A branch of the part's tree is entered only if some face of the other is near its box.
  const auto is_near = [&](const Bounds& box) {
    return other.find_faces({box.min + offset, box.max + offset}, reach, [](Index) { return true; });
  };
  return part.tree.find(is_near, [&](Index face) {
    Facet facet = part.facet(face);
    facet.corners = shifted(facet.corners, offset);
    return other.find_faces(bounds_of(facet.corners), reach,
                            [&](Index near) { return found(facet, other.facet(near)); });
  });
}

std::optional<Gap> burial(const Piece& part, const Piece& other, const Vec3& offset) {
  if (const auto point = buried_point(part, other, offset))
    return Gap{-other.distance_to(*point + offset), *point};
  if (const auto point = buried_point(other, part, -offset))
    return Gap{-part.distance_to(*point - offset), *point - offset};
  return {};
}

Gap gap_between(const Piece& part, const Piece& other, const Vec3& offset, double most) {
  if (other.is_wall()) return wall_gap(part, other, offset, most);
  Gap least{most};
  find_near_faces(part, other, offset, most, [&](const Facet& ours, const Facet& theirs) {
    const Nearness near = nearness(ours, theirs);
    const double width = near.distance - part.radius - other.radius;
    if (width < least.width) least = {width, near.place - offset};
    return least.width <= 0;
  });
  return least.width <= 0 ? least : burial(part, other, offset).value_or(least);
}

}  // namespace lissom::start
