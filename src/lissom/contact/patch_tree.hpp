#pragma once

#include "lissom/contact/patch.hpp"

namespace lissom {

/// A patch of one tree and a patch of another. Within one tree the lower comes first, or one comes twice.
struct PatchPair {
  Index first, second;

  std::int64_t key() const { return std::int64_t(first) << 32 | second; }
};

/// One object cut into patches, with a hierarchy of boxes over them. The hierarchy follows the rest shape,
/// whose neighbours stay neighbours, so it is only ever refitted.
class PatchTree {
 public:
  /// One for each object that is not a wall or empty, fitted to the rest shape. The bodies' come first.
  static std::vector<PatchTree> of(const ContactSurface& surface);

  Index object() const { return patches_[0].object; }
  const std::vector<Patch>& patches() const { return patches_; }

  /// The mean over the patches.
  double edge_length() const { return edge_length_; }

  void refit(const Path& path);
  const MovingBox& box() const { return nodes_[0].box; }

  /// The pairs whose boxes come within `margin`, ascending. The other tree may be this one.
  std::vector<PatchPair> near_pairs(const PatchTree& other, double margin) const;

 private:
  // Stored depth first: a node's first child follows it.
  struct Node {
    MovingBox box;
    Index patch = -1;     // of a leaf
    Index to_second = 0;  // how many nodes on its second child is
  };
  struct Builder;

  static void descend(const Node* a, const Node* b, double margin, std::vector<PatchPair>& pairs);

  std::vector<Patch> patches_;
  std::vector<Node> nodes_;
  double edge_length_ = 0;
};

}  // namespace lissom
