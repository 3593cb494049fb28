#pragma once

#include "lissom/math/block_matrix.hpp"
#include "lissom/model/topology.hpp"

namespace lissom {

/// The map from a step's degrees of freedom to the vertices: a sparse prolongation, with a retraction.
///
/// A vertex is its own unknown, unless it is embedded in a rigid or
/// a carrier: then it is an affine sum of some corners. A fixture on a rigid's embedded vertex is a linear
/// constraint on the corners, axis by axis, and is met exactly. On a carrier, fixtures hold the corners
/// themselves.
class DofMap {
 public:
  /// The model and the topology must outlive the map.
  DofMap(const Model& model, const Topology& topology);

  bool is_identity() const { return groups_.empty() && model_.carriers.empty(); }

  /// Takes note of the axes that fixtures hold, which are 0 in `free`.
  void hold(const Field& free);

  /// Moves the corners as little as will suit the held axes of their embedded vertices, and has all other
  /// axes follow. A position that it made keeps its bits.
  void prolong(Field& position) const;

  /// Likewise, but first gives each rigid the shape that it has in `reference`, at the nearest rotation.
  void prolong_rigidly(const Field& reference, Field& position) const;

  /// Likewise, but first bends the linear step of each rigid into a true rotation, and keeps its strain.
  void retract(const Field& from, Field& to) const;

  /// Passes the embedded vertices' gradients on to the corners. What the fixtures supply is left on the held
  /// embedded vertices, spread as evenly as the balance allows. Restricting twice changes nothing.
  void restrict(Field& gradient) const;

  /// The first half of that: the embedded vertices' entries go to the corners, whatever is held.
  void gather_embedded(Field& gradient) const;

  /// The transpose of `restrict`: from moves of the unknowns and of held axes to those of all vertices.
  void prolong_move(Field& move) const;

  /// The Hessian by the unknowns, in the pattern `restricted` gave. `stiffness` is put on each rigid's held
  /// modes, so that the matrix is regular.
  BlockMatrix restrict(const BlockMatrix& hessian, const Lists& pattern,
                       std::span<const double> stiffness) const;
  Lists restricted(const Lists& pattern) const;

  /// Calls `use(unknown, shares)` for the unknowns that move a vertex, with their shares along each axis.
  template <class Use>
  void for_unknowns(Index vertex, const Use& use) const {
    if (const Carrier* carrier = carrier_under(vertex)) {
      return carrier->for_corners(carrier->site_of(vertex), [&](Index corner, double weight) {
        if (free_[corner] != Vec3()) use(corner, weight * free_[corner]);
      });
    }
    const Index rigid = topology_.rigid_of[vertex];
    if (rigid < 0) return use(vertex, Vec3{1, 1, 1});
    const std::array<Vec3, 4> shares = shares_of(vertex);
    for (int corner = 0; corner < 4; ++corner) {
      if (shares[corner] != Vec3()) use(model_.rigids[rigid].first_control + corner, shares[corner]);
    }
  }

  /// 1 for each axis along which a vertex can move, given the `free` ones of the unknowns.
  Vec3 mobility_of(Index vertex, const Field& free) const {
    Vec3 sum;
    for_unknowns(vertex, [&](Index unknown, const Vec3& shares) {
      sum += times(times(shares, shares), free[unknown]);
    });
    return {double(sum.x > 1e-12), double(sum.y > 1e-12), double(sum.z > 1e-12)};
  }

 private:
  using Weights = std::array<double, 4>;
  using Matrix4 = std::array<double, 16>;

  // With C the sum of w w^T over the held embedded vertices' weights.
  struct Constraint {
    std::vector<Index> held;  // into the rigid's embedded vertices
    Matrix4 inverse{};        // C^+
    Matrix4 freedom{};        // the projector on the moves of the corners that C leaves
  };
  struct Group {
    std::vector<Weights> weights;  // for each embedded vertex
    std::array<Constraint, 3> axes;
  };

  const Carrier* carrier_under(Index vertex) const {
    const Index index = topology_.carrier_of[vertex];
    return index < 0 || model_.carriers[index].corners.contains(vertex) ? nullptr : &model_.carriers[index];
  }
  template <class Use>
  void for_movers(Index vertex, const Use& use) const;
  void carry(Field& values) const;
  std::array<Vec3, 4> shares_of(Index vertex) const;
  void prolong(Index index, Field& position) const;
  void reshape(Index index, const Mat3& stretch, Field& position) const;
  void fit_held(Index index, Field& position) const;

  const Model& model_;
  const Topology& topology_;
  std::vector<Group> groups_;
  Lists moved_by_;  // for each vertex, those that it may move and that may have a Hessian
  Field free_;
};

}  // namespace lissom
