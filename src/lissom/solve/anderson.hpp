#pragma once

#include <array>

#include "lissom/math/vector.hpp"

namespace lissom {

/// Anderson's acceleration of a fixed-point iteration: mixes the last few results so that their moves
/// cancel as far as possible.
class Anderson {
 public:
  /// Forgets the history, as is needed whenever the iteration itself changes.
  void reset() { known_ = 0; }

  /// Records that the iteration took `from` to `to`, and proposes where to go instead. Returns false if
  /// that is `to` itself, for want of history. An axis that never moves is never moved.
  bool mix(const Field& from, const Field& to, Field& proposal);

 private:
  static constexpr int window = 6;
  using Change = std::vector<float>;  // single precision is plenty for differences, and halves the traffic

  Field last_move_, last_result_;
  std::array<Change, window> move_changes_, result_changes_;
  std::array<std::array<double, window>, window> products_{};
  double unit_ = 1;  // the size of the first move, in which changes are stored
  int known_ = 0;    // iterations recorded since the last reset
};

}  // namespace lissom
