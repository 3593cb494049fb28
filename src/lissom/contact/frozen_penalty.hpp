#pragma once

#include "lissom/contact/detector.hpp"
#include "lissom/energy/barrier.hpp"

namespace lissom {

/// A pair's `DistributedPenalty` at one iterate. The law is then a true function of the pair's gap, as the
/// barrier is, plus forces that shift its share from the closest points to the other corners.
class FrozenPenalty {
 public:
  /// `start_gap` is the pair's at the step's start.
  FrozenPenalty(const ContactSurface& surface, const ActivePair& active, const Field& points, double range,
                double start_gap);

  /// The shares swing within a tiny turn of the normal, so following them may overshoot. Each time that they
  /// turn back, it follows half as fast.
  void approach(const FrozenPenalty& wanted);

  /// The pair's plain law, with all but the shift.
  Barrier applied_to(Barrier plain, double damping) const;

  /// What the law adds to the weights of the closest points. It sums to zero on each side.
  const std::array<double, 4>& shift() const { return shift_; }

  double force = 0, last_force = 0;  ///< that it shifts, and that it did at the iterate before

 private:
  std::array<double, 4> shift_{}, last_change_{};
  double softening_, scale_, start_gap_;
  double pace_ = 1;
};

}  // namespace lissom
