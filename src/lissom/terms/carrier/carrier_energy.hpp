// What a carrier adds to its tets' energy, or has in its place.
#pragma once

#include "lissom/adjoint/constants.hpp"
#include "lissom/math/lists.hpp"

namespace lissom {

struct CarrierConstants {
  double weight, inversion_factor;
};

/// The solids' own laws at quadrature points in the cells, and the inversion rule there and in carried tets.
///
/// The rule raises lam to inversion_factor x max(mu, lam) where J = det F is negative. It comes in linearly
/// between J = 0 and -0.1, so that energy and force stay continuous.
class CarrierEnergy {
 public:
  /// The model must outlive it.
  explicit CarrierEnergy(const Model& model);

  struct Sums {
    double elastic = 0, viscous = 0;
    double inverted_points = 0;  ///< among those that stand in for tets
  };

  /// Adds to the gradient. Viscosity acts against the change since `start`. `may_be_inverted` is false if no
  /// tet is.
  Sums evaluate(const Field& position, const Field& start, double inverse_dt, bool may_be_inverted,
                Field& gradient) const;

  void add_hessian(const Field& position, const Field& start, double inverse_dt, Curvature curvature,
                   BlockMatrix& hessian) const;

  struct Sinks {
    Field& start;
    std::span<TetConstants> tets;
    std::span<CarrierConstants> carriers;
  };
  /// Adds the derivatives of adjoint . gradient.
  void add_cotangents(const Field& position, const Field& start, double inverse_dt, const Field& adjoint,
                      const Sinks& sinks) const;

  /// The tets on which the inversion rule acts. Without any, the Hessian has blocks among corners alone.
  std::vector<Index> inverted_tets(const Field& position) const;

 private:
  struct Point {
    Vec3 at;  // in the cube from -1 to 1
    double volume;
    Index tet;         // whose material it has
    bool is_weighted;  // a part of the weight's term, which has no viscosity
  };
  template <class Use>
  void for_points(std::size_t carrier, Index cell, const Use& use) const;

  const Model& model_;
  std::vector<Lists> tets_in_;  // for each carrier, those whose centroid is in each cell
};

}  // namespace lissom
