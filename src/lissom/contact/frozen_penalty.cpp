#include "lissom/contact/frozen_penalty.hpp"

#include "lissom/contact/distributed_penalty.hpp"
#include "lissom/contact/narrow_phase.hpp"

namespace lissom {

FrozenPenalty::FrozenPenalty(const ContactSurface& surface, const ActivePair& active, const Field& points,
                             double range, double start_gap)
    : start_gap_(start_gap) {
  const auto& [pair, apart] = active;
  const DistributedPenalty<double> penalty =
      penalty_of(surface, pair, stencil_of(pair, points), apart.normal, apart.weights, apart.gap, range);
  for (int i = 0; i < 4; ++i) shift_[i] = penalty.weights[i] - apart.weights[i];
  softening_ = penalty.softening;
  scale_ = penalty.scale;
}

void FrozenPenalty::approach(const FrozenPenalty& wanted) {
  double agreement = 0;
  for (int i = 0; i < 4; ++i) {
    const double change = wanted.shift_[i] - shift_[i];
    agreement += change * last_change_[i];
    last_change_[i] = change;
  }
  pace_ = agreement < -1e-4 ? pace_ / 2 : std::min(1.2 * pace_, 1.0);
  for (int i = 0; i < 4; ++i) shift_[i] += pace_ * last_change_[i];
  softening_ += pace_ * (wanted.softening_ - softening_);
  scale_ += pace_ * (wanted.scale_ - scale_);
  start_gap_ = wanted.start_gap_;
}

// A gap that is less by the softening is a range that is wider by it. Only a cubic has any.
Barrier FrozenPenalty::applied_to(Barrier plain, double damping) const {
  const double widening = 1 + softening_ / plain.range;
  plain.range *= widening;
  plain.force *= scale_ * widening * widening;
  plain.damping = damping / widening;
  plain.damped_below = std::min(start_gap_, plain.range);
  return plain;
}

}  // namespace lissom
