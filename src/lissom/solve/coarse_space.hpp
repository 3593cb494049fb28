#pragma once

#include "lissom/math/block_matrix.hpp"
#include "lissom/model/topology.hpp"

namespace lissom {

/// Smooth displacements of a model: a map P from the nodes of a trilinear grid to the vertices.
///
/// Each connected part has a grid of its own, some cells wider than its tets. Vertices share a node only
/// where the mesh joins them nearby, so two fingers in one cell move apart freely.
class CoarseSpace {
 public:
  CoarseSpace(const Model& model, const Topology& topology);

  Index node_count() const { return corners_at_.size(); }

  /// For each node, the nodes that it meets in P^T A P, where A has the pattern of `neighbours`.
  Lists pattern(const Lists& neighbours) const;

  /// P^T A P, in the given pattern.
  BlockMatrix project(const BlockMatrix& fine, const Lists& coarse_pattern) const;

  /// coarse = P^T (free x fine)
  void gather(const Field& fine, const Field& free, Field& coarse);

  /// to = from + size x free x P coarse
  void spread(const Field& coarse, double size, const Field& free, const Field& from, Field& to) const;

  /// A patch is the vertices of one cell that the mesh joins within it.
  const Lists& patches() const { return members_; }
  Lists patches_at_nodes() const;

 private:
  void link_patches(const Lists& neighbours, std::span<const std::array<Index, 3>> cell_of);

  Field fraction_;  // each vertex's place in its cell, from 0 to 1
  std::vector<Index> patch_of_;
  Lists members_;
  std::vector<std::array<Index, 8>> nodes_of_;  // for each patch
  Lists corners_at_;                            // for each node, 8 x patch + corner
  Field corner_sums_;
};

}  // namespace lissom
