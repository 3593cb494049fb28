#include "lissom/contact/convex_regions.hpp"

#include <map>
#include <numbers>
#include <tuple>

#include "lissom/geometry/surface.hpp"
#include "lissom/math/disjoint_sets.hpp"

namespace lissom {
namespace {

constexpr double flat = 1e-5;  // radians; coordinates of seven digits bend a plane by about this much

// The faces of one object.
class Grouping {
 public:
  Grouping(const Field& points, std::span<const Triangle> faces)
      : points_(points), faces_(faces), opposite_(opposite_sides(faces)), regions_(faces.size()) {}

  bool is_convex_solid() const {
    DisjointSets shells(faces_.size());
    double least = 0, most = 0;
    for (Index side = 0; side < Index(opposite_.size()); ++side) {
      if (!is_hinge(side)) return false;
      shells.join(side / 3, opposite_[side] / 3);
      least = std::min(least, bend_at(side));
      most = std::max(most, bend_at(side));
    }
    std::vector<Index> labels;
    return std::min(most, -least) < flat && shells.label(labels) == 1;
  }

  // Hertel and Mehlhorn's method: an edge goes if the polygon stays convex at both of its ends.
  void join_flat_faces() {
    for (Index side = 0; side < Index(opposite_.size()); ++side) {
      if (opposite_[side] < side || !is_hinge(side) || std::abs(bend_at(side)) > flat) continue;
      const Index other = opposite_[side];
      const auto stays_convex = [&](Index leaving, Index arriving) {
        return angle_from(leaving) + angle_from(next(arriving)) <= std::numbers::pi + flat;
      };
      if (!stays_convex(side, other) || !stays_convex(other, side)) continue;
      regions_.join(side / 3, other / 3);
    }
  }

  Index first_of(Index face) { return regions_.find(face); }

 private:
  static Index next(Index side) { return side - side % 3 + (side + 1) % 3; }

  // Whether two faces with area share the side's edge, and are wound alike.
  bool is_hinge(Index side) const {
    const Index other = opposite_[side];
    return other >= 0 && side_of(faces_, side) != side_of(faces_, other) && area_of(side) != Vec3() &&
           area_of(other) != Vec3();
  }

  Vec3 area_of(Index side) const { return area_vector(points_, faces_[side / 3]); }

  Vec3 along(Index side) const {
    const auto [from, to] = side_of(faces_, side);
    return points_[to] - points_[from];
  }

  double bend_at(Index side) const {
    const Vec3 own = area_of(side), other = area_of(opposite_[side]);
    return std::atan2(dot(cross(own, other), normalized(along(side))), dot(own, other));
  }

  // The angle of the side's region at the corner that the side leaves.
  double angle_from(Index side) {
    const Index region = regions_.find(side / 3);
    double angle = 0;
    const auto add = [&](Index leaving) {
      const Vec3 ahead = along(leaving), behind = -along(next(next(leaving)));
      angle += std::atan2(norm(cross(ahead, behind)), dot(ahead, behind));
    };
    const auto is_within = [&](Index other) {
      return other >= 0 && other != side && regions_.find(other / 3) == region && angle < 4;
    };
    add(side);
    for (Index at = opposite_[next(next(side))]; is_within(at); at = opposite_[next(next(at))]) add(at);
    for (Index at = opposite_[side]; is_within(at); at = opposite_[next(at)]) add(next(at));
    return angle;
  }

  const Field& points_;
  std::span<const Triangle> faces_;
  std::vector<Index> opposite_;
  DisjointSets regions_;
};

}  // namespace

ConvexRegions::ConvexRegions(const ContactSurface& surface) {
  std::map<Index, std::vector<Triangle>> faces_of;
  for (const Triangle& face : surface.hard_faces()) faces_of[surface.object_of[face[0]]].push_back(face);
  for (const auto& [object, faces] : faces_of) {
    const Index collider = surface.objects[object].collider;
    Grouping grouping(surface.rest, faces);
    const bool is_whole = (collider < 0 || !surface.model.contact.colliders[collider].is_container) &&
                          grouping.is_convex_solid();
    if (!is_whole) grouping.join_flat_faces();
    for (Index face = 1; face < Index(faces.size()); ++face) {
      const Index first = is_whole ? 0 : grouping.first_of(face);
      if (first != face) members_.push_back({faces[face], faces[first]});
    }
  }
  at_corner_ = Lists::collect(Index(surface.rest.size()), [&](const auto& add) {
    for (Index member = 0; member < Index(members_.size()); ++member) add(members_[member].face[0], member);
  });
}

Pair ConvexRegions::name_of(const Pair& pair) const {
  if (pair.kind != Pair::Kind::vertex_face) return pair;
  const auto& [vertex, a, b, c] = pair.points;
  for (const Index member : at_corner_[a]) {
    const auto& [face, first] = members_[member];
    if (face[1] == b && face[2] == c) return {pair.kind, {vertex, first[0], first[1], first[2]}};
  }
  return pair;
}

void ConvexRegions::keep_nearest(std::vector<ActivePair>& active_pairs) const {
  if (members_.empty()) return;
  const auto name = [&](const ActivePair& active) { return name_of(active.pair); };
  auto end = active_pairs.begin();
  while (end != active_pairs.end() && end->pair.kind == Pair::Kind::vertex_face) {
    const auto begin = end;
    while (end != active_pairs.end() && end->pair.kind == begin->pair.kind &&
           end->pair.points[0] == begin->pair.points[0])
      ++end;
    std::ranges::sort(begin, end, {}, [&](const ActivePair& active) {
      return std::tuple(name(active), active.separation.gap, active.pair);
    });
  }
  const auto are_alike = [&](const ActivePair& one, const ActivePair& other) {
    return name(one) == name(other);
  };
  active_pairs.erase(std::unique(active_pairs.begin(), end, are_alike), end);
}

}  // namespace lissom
