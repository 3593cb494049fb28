#pragma once

#include "lissom/io/scene/bodies.hpp"

namespace lissom::scene {

/// A shape, a side, a chamber, a mesh group, a whole body or marks on one, and the vertices that it picks.
class Selector {
 public:
  /// Throws InputError, also when it picks nothing.
  Selector(const Node& node, const Node& root, std::span<const PlacedBody> bodies,
           const std::filesystem::path& folder, Notes& notes);

  const std::string& name() const { return node_->key; }
  /// Ascending, in the model's numbering, with the node of each edge whose ends it has.
  const std::vector<Index>& vertices() const { return vertices_; }
  /// Its group in that body's mesh; null if it is a shape or the body has no such group.
  const MeshGroup* group_in(const PlacedBody& body) const;
  /// The tets of its group, those whose centres its shape holds or whose corners it lists, in the body's
  /// numbering.
  std::vector<Index> tets_in(const PlacedBody& body) const;

 private:
  bool reaches(const PlacedBody& body) const { return only_body_.empty() || only_body_ == body.name; }
  // The `bodies` of these are only those that it reaches.
  void pick_from(const PlacedBody& body);
  void add_edge_nodes(std::span<const PlacedBody> bodies);
  void note_near_misses(std::span<const PlacedBody> bodies, Notes& notes) const;
  void pick_side(const std::string& side, std::span<const PlacedBody> bodies);
  void pick_cavity(const Node& point, std::span<const PlacedBody> bodies);
  void read_shape(const Node& root, const std::filesystem::path& folder, Notes& notes);
  std::vector<Index> inside(std::span<const Vec3> points, double margin) const;
  [[noreturn]] void fail_empty(std::span<const PlacedBody> bodies) const;

  const Node* node_;
  std::string only_body_;
  Bounds bounds_;  ///< of its shape
  Mesh surface_;   ///< empty unless the shape is the inside of one
  std::vector<Index> vertices_;
};

/// Every selector of a checked scene, used or not.
std::vector<Selector> make_selectors(const Node& root, std::span<const PlacedBody> bodies,
                                     const std::filesystem::path& folder, Notes& notes);

/// The selector that `name` names. Throws InputError.
const Selector& selector_named(const Node& name, std::span<const Selector> selectors);

}  // namespace lissom::scene
