#include "lissom/geometry/box_tree.hpp"

#include <numeric>

namespace lissom {

std::vector<Bounds> boxes_of(std::span<const Vec3> vertices, std::span<const Triangle> triangles) {
  std::vector<Bounds> boxes;
  boxes.reserve(triangles.size());
  for (const auto& [a, b, c] : triangles)
    boxes.push_back(bounds_of(std::array{vertices[a], vertices[b], vertices[c]}));
  return boxes;
}

Bounds bounds_around(std::span<const Bounds> boxes, std::span<const Index> items) {
  Bounds bounds;
  for (const Index item : items) {
    bounds.include(boxes[item].min);
    bounds.include(boxes[item].max);
  }
  return bounds;
}

BoxTree::BoxTree(std::span<const Bounds> boxes) {
  if (boxes.empty()) return;
  std::vector<Index> items(boxes.size());
  std::iota(items.begin(), items.end(), 0);
  nodes_.reserve(2 * boxes.size() - 1);
  build(boxes, items);
}

void BoxTree::build(std::span<const Bounds> boxes, std::span<Index> items) {
  const Bounds bounds = bounds_around(boxes, items);
  nodes_.push_back({bounds, items.size() == 1 ? items[0] : -1, Index(nodes_.size() + 2 * items.size() - 1)});
  if (items.size() == 1) return;
  for (const std::span<Index> half : halves(boxes, items)) build(boxes, half);
}

std::array<std::span<Index>, 2> halves(std::span<const Bounds> boxes, std::span<Index> items) {
  const auto middle = [&](Index item) { return boxes[item].min + boxes[item].max; };
  Bounds middles;
  for (const Index item : items) middles.include(middle(item));
  const Vec3 spread = middles.size();
  const int axis = spread.x >= std::max(spread.y, spread.z) ? 0 : spread.y >= spread.z ? 1 : 2;
  const std::size_t half = items.size() / 2;
  std::ranges::nth_element(items, items.begin() + half, {},
                           [&](Index item) { return boxes[item].min[axis] + boxes[item].max[axis]; });
  return {items.first(half), items.subspan(half)};
}

}  // namespace lissom
