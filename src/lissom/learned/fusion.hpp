// From the cells' changes of shape to the moves of the corners that they share.
#pragma once

#include <memory>

#include "lissom/model/model.hpp"

namespace lissom {

/// A cell's shape up to translation: its three edges, its three twists and its hourglass, each over its
/// length at rest. The edges are the columns of F at the centre. All cells' modes are A x.
using Modes = std::array<Vec3, 7>;

Modes modes_of(const Carrier& carrier, const Carrier::Cell& cell, const Field& values);

/// Finds the move d whose deformation gradients best match those of a change m of the modes, at the Gauss
/// points: A^T W A d = A^T W m. That is the grid's Laplacian, and is factored once for each set of pins.
class Fusion {
 public:
  /// `free` is 0 on held axes, which do not move. The carrier must outlive the fusion.
  Fusion(const Model& model, const Carrier& carrier, const Field& free);

  /// Sets the corners' entries of `move`. A group of cells that nothing holds along an axis has no
  /// translation of its own: its centre of mass goes as far as `move` had it.
  void fuse(std::span<const Modes> changes, Field& move) const;

  /// The transpose: from a gradient by the corners to one by the changes.
  void project(const Field& gradient, std::span<Modes> slopes) const;

 private:
  struct Axis;
  const Carrier& carrier_;
  std::vector<Index> group_of_;  // for each corner
  std::vector<double> shares_;   // likewise, of its group's mass
  Index groups_;
  std::array<std::shared_ptr<const Axis>, 3> axes_;
};

}  // namespace lissom
