#pragma once

#include "lissom/math/block_matrix.hpp"
#include "lissom/model/topology.hpp"
#include "lissom/solve/transfer_kernel.hpp"

namespace lissom {

/// Smooth displacements of a model: a map P from the nodes of a trilinear grid to the vertices.
///
/// Each connected piece has a grid of its own, some cells wider than its tets. Vertices share a node only
/// where the mesh joins them nearby, so two fingers in one cell move apart freely. A rigid is
/// one cell, with a node for each of its corners. A carrier's corners are nodes themselves, and its embedded
/// vertices have no row.
class CoarseSpace {
 public:
  /// A piece of n vertices has at most `fineness` n^0.58 nodes. By default that suits the CPU.
  CoarseSpace(const Model& model, const Topology& topology, std::optional<double> fineness = {});

  Index node_count() const { return corners_at_.size(); }

  bool has_row(Index vertex) const { return patch_of_[vertex] >= 0; }
  /// A vertex's row of P. Corner k of its cell is at (k & 1, k >> 1 & 1, k >> 2); some weights may be zero.
  const std::array<Index, 8>& nodes_of(Index vertex) const { return nodes_of_[patch_of_[vertex]]; }
  LISSOM_INLINE std::array<double, 8> weights_of(Index vertex) const {
    return trilinear_weights(fraction_[vertex]);
  }

  /// For each node, the nodes that it meets in P^T A P, where A has the pattern of `neighbours`.
  Lists pattern(const Lists& neighbours) const;

  /// P^T A P, in the given pattern.
  BlockMatrix project(const BlockMatrix& fine, const Lists& coarse_pattern) const;

  /// coarse = P^T R^T fine, where R has each vertex's turn.
  void gather(std::span<const Mat3> turns, const Field& fine, Field& coarse) const;

  /// to = from + size R P coarse, at the vertices that have a row. `from` may be null.
  void spread(std::span<const Mat3> turns, const Field& coarse, double size, const Field* from,
              Field& to) const;

  /// Calls `use(vertex, value)` with each entry of P coarse.
  template <class Use>
  void spread(const std::vector<Mat3>& coarse, const Use& use) const {
    // In the vertices' order, since a patch's lie far apart in memory.
    parallel_for(patch_of_.size(), 1024, [&](std::size_t index) {
      const auto vertex = Index(index);
      if (patch_of_[vertex] < 0) return;
      const std::array<Index, 8>& nodes = nodes_of(vertex);
      const std::array<double, 8> weights = weights_of(vertex);
      Mat3 sum;
      for (int corner = 0; corner < 8; ++corner) sum += weights[corner] * coarse[nodes[corner]];
      use(vertex, sum);
    });
  }

  /// A patch is the vertices of one cell that the mesh joins within it.
  const Lists& patches() const { return members_; }
  /// For each node, those that tell how the material turns there.
  Lists patches_at_nodes(const Topology& topology) const;

 private:
  static constexpr std::size_t patch_grain = 64;

  void link_patches(const Model& model, const Topology& topology,
                    std::span<const std::array<Index, 3>> cell_of);

  Field fraction_;               // each vertex's place in its cell, from 0 to 1
  std::vector<Index> patch_of_;  // -1 for a carrier's embedded vertex
  Lists members_;
  std::vector<std::array<Index, 8>> nodes_of_;  // for each patch
  Lists corners_at_;                            // for each node, 8 x patch + corner
  TransferKernels kernels_;
  mutable std::vector<CellVectors> cells_;  // scratch, for each patch
};

}  // namespace lissom
