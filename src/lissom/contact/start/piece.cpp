#include "lissom/contact/start/piece.hpp"

#include <fmt/format.h>

#include "lissom/contact/narrow_phase.hpp"
#include "lissom/geometry/surface.hpp"
#include "lissom/math/disjoint_sets.hpp"

namespace lissom::start {
namespace {

Piece piece_of(const Collider& collider) {
  using Shape = Collider::Shape;
  Piece piece{.label = fmt::format("collider '{}'", collider.name), .collider = &collider};
  if (collider.shape == Shape::mesh) {
    piece.points = collider.mesh.vertices;
    piece.faces = collider.mesh.triangles;
    piece.is_closed = count_edges(piece.faces).open == 0;
  } else if (collider.shape == Shape::sphere || collider.shape == Shape::capsule) {
    piece.points = {collider.center, collider.shape == Shape::sphere ? collider.center : collider.end};
    piece.faces = {{0, 1, 1}};
    piece.radius = collider.radius;
  }
  return piece;
}

void add_boundaries(const Model& model, std::span<const Index> part_of, std::span<Piece> parts) {
  std::vector<Index> point_of(model.rest.size());
  for (const Index vertex : vertices_of(model.faces, model.vertex_count())) {
    Piece& part = parts[part_of[vertex]];
    point_of[vertex] = Index(part.points.size());
    part.vertex_of.push_back(vertex);
    part.points.push_back(model.rest[vertex]);
  }
  for (const auto& [a, b, c] : model.faces) {
    parts[part_of[a]].faces.push_back({point_of[a], point_of[b], point_of[c]});
  }
}

void name_parts(const Model& model, std::span<const Index> part_of, std::span<Piece> parts) {
  for (Index part = 0; part < Index(parts.size()); ++part) {
    const Body& body = model.body_of(parts[part].vertex_of.front());
    const Index first = part_of[body.vertices.begin];
    const bool is_whole = part == first && (part + 1 == Index(parts.size()) ||
                                            !body.vertices.contains(parts[part + 1].vertex_of.front()));
    parts[part].body = &body;
    parts[part].label = is_whole ? fmt::format("body '{}'", body.name)
                                 : fmt::format("piece {} of body '{}'", part - first + 1, body.name);
  }
}

Gap wall_gap(const Piece& part, const Collider& wall, const Vec3& offset, double most) {
  Gap least{most};
  for (const Vec3& point : part.points) {
    const Separation apart = wall_separation(wall, point + offset);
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

void Piece::index() {
  std::vector<Bounds> boxes;
  DisjointSets surfaces(points.size());
  for (Index face = 0; face < Index(faces.size()); ++face) {
    boxes.push_back(bounds_of(corners(face)));
    for (const Index corner : faces[face]) surfaces.join(faces[face][0], corner);
  }
  bounds = bounds_of(points);
  tree = BoxTree(boxes);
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

bool Piece::holds(const Vec3& point) const {
  if (!is_closed) return false;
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

std::vector<Piece> pieces_of(const Model& model, std::vector<Index>& part_of) {
  DisjointSets sets(model.rest.size());
  for (const Tet& tet : model.tets) {
    for (const Index corner : tet) sets.join(tet[0], corner);
  }
  std::vector<Piece> pieces(sets.label(part_of), Piece{.is_closed = true, .freedom = {1, 1, 1}});
  for (Index tet = 0; tet < Index(model.tets.size()); ++tet)
    pieces[part_of[model.tets[tet][0]]].tets.push_back(tet);
  add_boundaries(model, part_of, pieces);
  name_parts(model, part_of, pieces);
  for (const Fixture& fixture : model.fixtures) {
    for (int axis = 0; axis < 3; ++axis) {
      if (!fixture.components[axis]) continue;
      for (const Index vertex : fixture.vertices) pieces[part_of[vertex]].freedom[axis] = 0;
    }
  }
  for (const Collider& collider : model.contact.colliders) pieces.push_back(piece_of(collider));
  for (Piece& piece : pieces) piece.index();
  return pieces;
}

bool find_near_faces(const Piece& part, const Piece& other, const Vec3& offset, double gap,
                     const std::function<bool(const Corners&, const Corners&)>& found) {
  const double reach = gap + other.radius;
  // A branch of the part's tree is entered only if some face of the other is near its box.
  const auto is_near = [&](const Bounds& box) {
    return other.find_faces({box.min + offset, box.max + offset}, reach, [](Index) { return true; });
  };
  return part.tree.find(is_near, [&](Index face) {
    const Corners corners = shifted(part.corners(face), offset);
    return other.find_faces(bounds_of(corners), reach,
                            [&](Index near) { return found(corners, other.corners(near)); });
  });
}

std::optional<Gap> burial(const Piece& part, const Piece& other, const Vec3& offset) {
  for (const Index seed : part.seeds) {
    const Vec3 point = part.points[seed] + offset;
    if (other.holds(point)) return Gap{-other.distance_to(point), part.points[seed]};
  }
  for (const Index seed : other.seeds) {
    const Vec3 point = other.points[seed] - offset;
    if (part.holds(point)) return Gap{-part.distance_to(point), point};
  }
  return {};
}

Gap gap_between(const Piece& part, const Piece& other, const Vec3& offset, double most) {
  if (other.is_wall()) return wall_gap(part, *other.collider, offset, most);
  Gap least{most};
  find_near_faces(part, other, offset, most, [&](const Corners& ours, const Corners& theirs) {
    const Nearness near = nearness(ours, theirs);
    if (near.distance - other.radius < least.width)
      least = {near.distance - other.radius, near.place - offset};
    return least.width <= 0;
  });
  return least.width <= 0 ? least : burial(part, other, offset).value_or(least);
}

}  // namespace lissom::start
