#pragma once

#include "lissom/geometry/mesh.hpp"

namespace lissom {

/// The box around each triangle.
std::vector<Bounds> boxes_of(std::span<const Vec3> vertices, std::span<const Triangle> triangles);

/// The box around the items, which index the boxes.
Bounds bounds_around(std::span<const Bounds> boxes, std::span<const Index> items);

/// How far the point lies outside the box, on the axis where that is most. Inside, it is 0 or less.
inline double gap_to(const Bounds& box, const Vec3& point) {
  const Vec3 below = box.min - point, above = point - box.max;
  return std::max({below.x, below.y, below.z, above.x, above.y, above.z});
}

/// Reorders the items, which index the boxes, and parts them in the middle of their longest extent.
std::array<std::span<Index>, 2> halves(std::span<const Bounds> boxes, std::span<Index> items);

/// A balanced hierarchy of axis-aligned boxes.
class BoxTree {
 public:
  explicit BoxTree(std::span<const Bounds> boxes);

  /// Calls `found(i)` for the boxes that `meets` accepts until it returns true, and says whether it did.
  /// `meets` must also accept every box around one that it accepts.
  template <class Meets, class Found>
  bool find(const Meets& meets, const Found& found) const {
    for (std::size_t i = 0; i < nodes_.size();) {
      const Node& node = nodes_[i];
      if (!meets(node.bounds)) {
        i = node.after;
        continue;
      }
      if (node.item >= 0 && found(node.item)) return true;
      ++i;
    }
    return false;
  }

 private:
  struct Node {
    Bounds bounds;
    Index item = -1;  // of a leaf
    Index after = 0;  // the first node past this one's descendants
  };

  void build(std::span<const Bounds> boxes, std::span<Index> items);

  std::vector<Node> nodes_;  // depth first
};

}  // namespace lissom
