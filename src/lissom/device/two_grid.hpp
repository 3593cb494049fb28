#pragma once

#include "lissom/device/multifrontal.hpp"
#include "lissom/solve/coarse_space.hpp"
#include "lissom/solve/material_frames.hpp"

namespace lissom::device {

/// A vertex's row of the prolongation P.
struct Stencil8 {
  Index nodes[8];
  double weights[8];
};

/// The Hessian, as the preconditioner reads it.
struct Operator {
  MatrixSum<double> exact;
  MatrixSum<float> rough;
  In<Axes> axes;
};

/// A symmetric two-level cycle: Chebyshev smoothing of the fourth kind (Lottes 2023) on the 3x3 diagonal
/// blocks, round a factor of the Galerkin `CoarseSpace`. That is kept, and turned with the material.
class TwoGrid {
 public:
  /// `pattern` is that of the device's own matrix.
  TwoGrid(const Model& model, const Topology& topology, const Lists& pattern);

  /// Is told where the next matrices are taken.
  void move_to(const Field& position) { frames_.measure(position, rotations_); }
  void set_hosted_pattern(const Lists& pattern);

  /// Makes the coarse matrix and the smoother's bound anew. `factor` must follow.
  void project(const Operator& matrix, const BlockMatrix& hosted);
  /// Is told that the own part has changed. Else only the hosted part is projected again.
  void outdate() { is_projected_ = false; }
  bool factor(double shift) { return factor_.factor({coarse_, coarse_hosted_}, shift); }
  /// Makes ready for a matrix, with the factor that it has.
  void follow(const Operator& matrix);

  void apply(const Operator& matrix, const Buffer<Vec3>& load, Buffer<Vec3>& move);

  /// As `cost_of`; the second with the rest of an iteration of conjugate gradients.
  double factoring_cost() const;
  double iteration_cost() const;
  const Multifrontal& coarse_factor() const { return factor_; }
  Index node_count() const { return space_.node_count(); }

 private:
  template <class Use>
  void for_nodes(Index vertex, const Use& use) const;
  void find_bound(const Operator& matrix);
  void smooth(const Operator& matrix, const Buffer<Vec3>& load, int first, Buffer<Vec3>& move);

  CoarseSpace space_;
  MaterialFrames frames_;
  std::size_t vertex_count_, block_count_;
  Lists coarse_pattern_, hosted_rows_,
      hosted_pattern_;  // the second lists the rows that a node has a share in
  std::vector<Mat3> rotations_, factored_rotations_;
  bool is_projected_ = false;
  double bound_ = 0;  // on the eigenvalues of the matrix over its diagonal blocks

  Multifrontal factor_;
  Matrix coarse_, coarse_hosted_;
  DeviceLists support_, reached_;  // each node's vertices, and the nodes of each vertex's neighbours
  Buffer<double> support_weights_;
  Buffer<Index> reaching_, coarse_rows_;
  Buffer<Stencil8> stencils_;
  Buffer<Mat3> half_product_, inverses_, node_turns_, turns_;
  Buffer<Vec3> direction_, other_, on_nodes_;
  Totals<double> totals_{2};
};

}  // namespace lissom::device
