#pragma once

#include <deque>

#include "lissom/math/vector.hpp"

namespace lissom {

/// The last few solutions of the adjoint's linear systems, which predict the next.
class AdjointHistory {
 public:
  void clear() { adjoints_.clear(); }
  void push(const Field& adjoint);

  /// Leaves `guess` alone if there is no history.
  void predict(Field& guess) const;

  /// The length against which the error of the next is judged: its change since the last, since an error acts
  /// on the later ones as a velocity does; but no less than a hundredth of its own.
  double scale_of(const Field& adjoint) const;

  /// The length of the largest that it was ever given.
  double peak() const { return peak_; }

 private:
  static constexpr int order = 3;
  double peak_ = 0;
  std::deque<Field> adjoints_;  // the newest first
};

}  // namespace lissom
