// Kirchhoff's plate, as a quadratic form in the turns of the hinges.
//
// A face's curvature is Morley's: the sum over its edges of 2 tilt / height n n^T, where n is the edge's
// normal in the face, and the tilt is the angle from the face to the surface at the edge's middle. A hinge's
// turn is the sum of its two sides' tilts. Sharing it by the sides' heights would be wrong by a fixed factor
// on all but a few meshes. So the shares are corrected with the curvature that fits the turns of the two
// faces' five edges best, which makes them exact for every quadratic.
#pragma once

#include "lissom/energy/bending/hinge_mesh.hpp"

namespace lissom {

/// A hinge's neighbours are the other two edges of its first side, and then those of its second. A missing
/// one is the hinge itself, with no weight.
struct Plate {
  using Around = std::array<double, 4>;

  /// The first side's tilt, from the turns of the hinge and of its neighbours. The second side has the rest.
  struct Share {
    double own = 0;
    Around around{};
  };

  /// Each side's moment, from its own tilt and those of its face's other edges.
  struct Stiffness {
    std::array<double, 2> own{};
    Around around{};
  };

  Plate() = default;

  /// `is_clamp` marks those of the model's faces that are rigid: they take no share of a turn.
  Plate(const Model& model, const HingeMesh& mesh, const std::vector<bool>& is_clamp);

  std::vector<std::array<Index, 4>> neighbours;  ///< 2 x hinge + side
  std::vector<Share> shares;
  std::vector<Around> returns;  ///< the weight of a hinge's turn in each neighbour's share
  std::vector<Stiffness> stiffnesses;
  /// The stiffness of each hinge's turn in the plain hinge model, which stands in for the plate's.
  std::vector<double> springs;

  /// Calls `visit(hinge, weight)` for the turns that make up a side's tilt.
  template <class Visit>
  void visit_turns(Index side, const Visit& visit) const {
    const Share& share = shares[side / 2];
    const double sign = side % 2 == 0 ? 1 : -1;
    visit(side / 2, side % 2 + sign * share.own);
    for (int i = 0; i < 4; ++i) visit(neighbours[side / 2][i] / 2, sign * share.around[i]);
  }

  /// Calls `visit(other_side, stiffness)` for the tilts that make up a side's moment.
  template <class Visit>
  void visit_tilts(Index side, const Visit& visit) const {
    const Stiffness& stiffness = stiffnesses[side / 2];
    visit(side, stiffness.own[side % 2]);
    for (const int i : {side % 2 * 2, side % 2 * 2 + 1}) visit(neighbours[side / 2][i], stiffness.around[i]);
  }
};

}  // namespace lissom
