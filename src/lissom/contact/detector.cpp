#include "lissom/contact/detector.hpp"

#include "lissom/contact/narrow_phase.hpp"
#include "lissom/geometry/box_tree.hpp"

namespace lissom {

struct Detector::Cache {
  const ContactSurface& surface;
  double range;

  Bounds box_of(std::span<const Index> corners, const Field& from, const Field& to) const {
    Bounds box;
    for (const Index point : corners) {
      box.include(from[point]);
      box.include(to[point]);
    }
    const double reach = range / 2 + surface.objects[surface.object_of[corners[0]]].radius;
    return {box.min - Vec3{reach, reach, reach}, box.max + Vec3{reach, reach, reach}};
  }

  template <class Found>
  void each_pair(const Field& from, const Field& to, const Found& found) const {
    const auto search = [&](const BoxTree& tree, const Bounds& box, const auto& visit) {
      tree.find(
          [&](const Bounds& other) {
            const Vec3 below = other.min - box.max, above = box.min - other.max;
            return std::max({below.x, below.y, below.z, above.x, above.y, above.z}) <= 0;
          },
          [&](Index item) { return visit(item), false; });
    };
    const auto offer = [&](const Pair& pair) {
      const auto [first, second] = objects_of(surface, pair);
      if (can_meet(surface, first, second)) found(pair);
    };
    std::vector<Bounds> face_boxes, edge_boxes;
    for (const Triangle& face : surface.faces) face_boxes.push_back(box_of(face, from, to));
    for (const Edge& edge : surface.edges) edge_boxes.push_back(box_of(edge, from, to));
    const BoxTree faces(face_boxes), edges(edge_boxes);
    for (Index point = 0; point < Index(from.size()); ++point) {
      search(faces, box_of({&point, 1}, from, to), [&](Index face) {
        const auto [a, b, c] = surface.faces[face];
        if (point != a && point != b && point != c) offer({Pair::Kind::vertex_face, {point, a, b, c}});
      });
      for (const Index wall : surface.walls)
        offer({Pair::Kind::vertex_wall, {point, point, point, point}, wall});
    }
    for (Index edge = 0; edge < Index(edge_boxes.size()); ++edge) {
      search(edges, edge_boxes[edge], [&](Index other) {
        const auto [a, b] = surface.edges[edge];
        const auto [c, d] = surface.edges[other];
        if (a < c && b != c && b != d) offer({Pair::Kind::edge_edge, {a, b, c, d}});
      });
    }
  }
};

Detector::Detector(const ContactSurface& surface, double range) : cache_(new Cache{surface, range}) {}

Detector::~Detector() = default;

void Detector::find_touches(const Field& points, std::vector<Touch>& touches) {
  touches.clear();
  cache_->each_pair(points, points, [&](const Pair& pair) {
    const Separation apart = separation(cache_->surface, pair, points);
    if (apart.gap < cache_->range && !is_joined(cache_->surface, pair)) touches.push_back({pair, apart});
  });
  std::ranges::sort(touches, {}, &Touch::pair);
}

void Detector::find_hits(const Field& from, const Field& to, double kept, std::vector<Hit>& hits) {
  hits.clear();
  cache_->each_pair(from, to, [&](const Pair& pair) {
    const std::optional<Hit> hit = hit_of(cache_->surface, pair, from, to, kept, cache_->range);
    if (hit && !is_joined(cache_->surface, pair)) hits.push_back(*hit);
  });
  std::ranges::sort(hits, {}, &Hit::pair);
}

}  // namespace lissom
