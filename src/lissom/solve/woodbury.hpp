#pragma once

#include "lissom/solve/constrained_factor.hpp"

namespace lissom {

/// Solves with a factored sparse matrix A plus the terms' parts of rank one, U U^T, by Woodbury's identity:
///   (A + U U^T)^-1 b = y - Z (1 + U^T Z)^-1 U^T y,   with y = A^-1 b and Z = A^-1 U.
class Woodbury {
 public:
  /// `restrict(of_vertices, of_nodes)` takes a force to the factor's unknowns.
  void reset(std::vector<const RankOne*> parts, const std::function<void(Field, Field&)>& restrict);

  /// Tells each part its compliance, whenever the factor or the parts have changed. False as the factor's
  /// solve is.
  bool solve(ConstrainedFactor& factor, Field& vector);

  /// product += U U^T vector
  void add_product(const Field& vector, Field& product) const;

 private:
  std::vector<const RankOne*> parts_;
  std::vector<Field> columns_, responses_;  // of U and Z
  std::vector<double> capacitance_;
  int factorings_ = -1;  // the factor's count when Z was found
};

}  // namespace lissom
