#pragma once

#include "lissom/contact/surface.hpp"
#include "lissom/geometry/moving_box.hpp"

namespace lissom {

/// The straight path of every point. It stands still if both ends are the same field.
struct Path {
  const Field &from, &to;

  bool is_still() const { return &from == &to; }

  MovingBox box_of(std::span<const Index> points) const {
    MovingBox box;
    for (const Index point : points) box.include(from[point], to[point]);
    return box;
  }
};

/// A few neighbouring faces of one object. Every vertex, edge and face belongs to exactly one patch.
struct Patch {
  Index object;
  std::vector<Index> points;  ///< all that its primitives use
  std::vector<std::array<Index, 1>> vertices;
  std::vector<Edge> edges;
  std::vector<Triangle> faces;
  double edge_length;  ///< its faces' mean, at rest; infinite if it has a radius
  MovingBox box;       ///< on the path of the last `refit`
};

/// Two patches, the lower first, or one twice.
using PatchPair = std::array<Index, 2>;

/// The surface cut into patches, with a hierarchy of boxes over each object's. The hierarchy follows the rest
/// shape, whose neighbours stay neighbours, so it is only ever refitted.
class Patches {
 public:
  explicit Patches(const ContactSurface& surface);

  const Patch& operator[](Index patch) const { return patches_[patch]; }
  Index size() const { return Index(patches_.size()); }

  /// The bodies' patches come first, and there are this many.
  Index moving() const { return moving_; }

  void refit(const Path& path);

  /// The pairs that may meet, and whose boxes come within `margin` and their radii, ascending.
  std::vector<PatchPair> near_pairs(double margin) const;

 private:
  // Stored depth first: a node's first child follows it.
  struct Node {
    MovingBox box;
    Index patch = -1;  // of a leaf
    Index second_child = -1;
  };
  struct Root {
    Index object, node;
  };
  struct Builder;

  void refit(const Path& path, Index patch_count, Index node_count);
  void descend(Index first, Index second, double margin, std::vector<PatchPair>& pairs) const;

  const ContactSurface& surface_;
  std::vector<Patch> patches_;
  std::vector<Node> nodes_;
  std::vector<Root> roots_;
  Index moving_ = 0, moving_nodes_ = 0;
};

}  // namespace lissom
