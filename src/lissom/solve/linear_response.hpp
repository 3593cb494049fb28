#pragma once

#include <deque>

#include "lissom/solve/factored_hessian.hpp"
#include "lissom/solve/free_motions.hpp"

namespace lissom {

/// The response of the potential to a small load, by flexible conjugate gradients (Notay 2000). Products with
/// the Hessian are differences of the gradient over a move that is magnified far above rounding. So nothing
/// is assembled, and they include the held axes.
class LinearResponse {
 public:
  /// A move as rounding leaves it, and the changes of an iterate's gradients along it.
  struct Change {
    Field move, gradient, attached;
    double curvature = 0;  ///< move . gradient
  };

  /// The iterate must be the accepted one. Both must outlive this.
  LinearResponse(Potential& potential, const Iterate& iterate);

  /// The preconditioner's answer to a load on the free axes: a factor's, and sweeps if that is coarse.
  /// Nothing if its solve fails.
  std::optional<Field> estimate(FactoredHessian& hessian, Field load);

  Change change_along(const Field& move);

  /// One that is conjugate to the last few that this has given. It lasts until the next call.
  const Change& conjugate_change(const Field& move);

  /// Whether a move is no longer than those of the differences.
  bool is_linear(const Field& move) const { return scale_for(move) >= 1; }

 private:
  double scale_for(const Field& move) const;
  Iterate displaced(const Field& move, double scale);
  void smooth(const Field& load, double scale, Field& move);

  Potential& potential_;
  const Iterate& iterate_;
  std::optional<FreeMotions> free_;  // in statics
  std::vector<double> reaches_;      // of a difference, for each part
  std::deque<Change> changes_;
};

}  // namespace lissom
