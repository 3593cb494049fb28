#pragma once

#include <array>

#include "lissom/math/vector.hpp"

namespace lissom {

/// Anderson's acceleration of an iteration that lowers an energy: mixes the last few results with the weights
/// at which the same mix of their starts has the least energy. The Hessian between the starts follows from
/// their gradients (De Sterck's N-GMRES, with the objective of Riseth 2019). Weights that make the moves
/// cancel instead take a tenth more iterations.
class Anderson {
 public:
  /// Forgets the history, as is needed whenever the iteration itself changes.
  void reset() { known_ = 0; }

  /// Records that the iteration took `from`, where the energy has this gradient, to `to`, and proposes where
  /// to go instead. Returns false if that is `to` itself, for want of history. An axis that never moves is
  /// never moved.
  bool mix(const Field& from, const Field& gradient, const Field& to, Field& proposal);

 private:
  static constexpr int window = 6;
  using Change = std::vector<float>;  // single precision is plenty for differences, and halves the traffic
  using Weights = std::array<double, window>;

  void begin(const Field& from, const Field& gradient, const Field& to);
  void record(const Field& from, const Field& gradient, const Field& to);
  int find_weights(Weights& weights) const;

  // All are kept newest first.
  std::array<Change, window> steps_, result_changes_;
  Weights slopes_{};                          // of the energy along each step, at the last start
  std::array<Weights, window> curvatures_{};  // [i][j], for i <= j: step j times the gradient's change over i
  Field last_start_, last_result_;
  Change last_gradient_;
  double length_ = 1, force_ = 1;  // the units in which they are stored
  int known_ = 0;                  // iterations recorded since the last reset
};

}  // namespace lissom
