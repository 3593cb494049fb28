// The force between two primitives, over any scalar. The solver freezes it at each iterate in doubles. The
// adjoint records it on the tape, where the closest points and friction's normal force follow the positions.
//
// A `Source` has one pair's inputs: its `surface`, `pair` and `apart`, and the functions that are called
// here.
#pragma once

#include "lissom/contact/dashpots.hpp"
#include "lissom/contact/distributed_penalty.hpp"
#include "lissom/contact/mollifier.hpp"
#include "lissom/energy/constraint.hpp"

namespace lissom {

/// A pair's `DistributedPenalty` at one iterate. The law is then a true function of the pair's gap, as the
/// barrier is, plus forces that shift its share from the closest points to the other corners.
template <class S>
class BasicFrozenPenalty {
 public:
  /// Damping takes a pair's closing from its gap at the step's start, or if it has none, from its slide.
  template <class Source>
  BasicFrozenPenalty(const Source& in, const S& range) {
    const auto& [gap, normal, weights, rest_gap, most_radius] = in.apart;
    const std::optional<S> start_gap = in.start_gap();
    start_gap_ = start_gap ? *start_gap : gap - dot(normal, slide_of(in));
    const DistributedPenalty<S> penalty =
        penalty_of<S>(in.surface, in.pair, {in.corner(0), in.corner(1), in.corner(2), in.corner(3)}, normal,
                      weights, gap, range);
    for (int i = 0; i < 4; ++i) shift_[i] = penalty.weights[i] - weights[i];
    softening_ = penalty.softening;
    scale_ = penalty.scale;
  }

  /// The shares swing within a tiny turn of the normal, so following them may overshoot. Each time that they
  /// turn back, it follows half as fast.
  void approach(const BasicFrozenPenalty& wanted) {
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

  /// The pair's plain law, with all but the shift. A gap that is less by the softening is a range that is
  /// wider by it. Only a cubic has any.
  BasicBarrier<S> applied_to(BasicBarrier<S> plain, const S& damping) const {
    const S widening = 1 + softening_ / plain.range;
    plain.range = plain.range * widening;
    plain.force = plain.force * (scale_ * widening * widening);
    plain.damping = damping / widening;
    plain.damped_below = std::min(start_gap_, plain.range);
    return plain;
  }

  /// What the law adds to the weights of the closest points. It sums to zero on each side.
  const std::array<S, 4>& shift() const { return shift_; }

  double force = 0, last_force = 0;  ///< that it shifts, and that it did at the iterate before

 private:
  std::array<S, 4> shift_{};
  S softening_, scale_, start_gap_;
  std::array<double, 4> last_change_{};
  double pace_ = 1;
};
using FrozenPenalty = BasicFrozenPenalty<double>;

/// Turns a pair's plain barrier into its law: by the penalty, or without one by the mollifier. That also has
/// forces of its own, for each of which this calls `add_force(corner, force)`.
template <class Source, class S = typename Source::Scalar>
void apply_law(const Source& in, const BasicFrozenPenalty<S>* penalty, BasicConstraint<S>& constraint,
               const auto& add_force) {
  BasicBarrier<S>& barrier = constraint.barrier;
  if (penalty != nullptr) {
    barrier = penalty->applied_to(barrier, in.damping());
    return;
  }
  if (!barrier.is_steep) damp_barrier(in, barrier);
  const Fading<S> mollifier = in.mollifier();
  if (!(mollifier.value < 1)) return;
  for (int i = 0; i < 4 && constraint.gap < barrier.range; ++i) {
    if (in.surface.is_vertex(in.pair.points[i]))
      add_force(i, -barrier.at(constraint.gap).value * mollifier.gradient[i]);
  }
  barrier.force = barrier.force * mollifier.value;
}

/// Its limit follows the elastic part of the normal force. `carried` is the slip of earlier steps.
template <class Source, class S = typename Source::Scalar>
void add_friction(const Source& in, const Vector3<S>& carried, BasicConstraint<S>& constraint) {
  BasicBarrier<S> elastic = constraint.barrier;
  elastic.damping = 0;
  const S share = sticking_share(in);
  constraint.friction = {-in.friction() * elastic.at(constraint.gap + constraint.lead).slope,
                         share * in.stick_distance()};
  constraint.slip = constraint.slip_at(share * carried + slide_of(in) - swing_of(in));
}

/// What the next step starts with.
template <class Source, class S = typename Source::Scalar>
Vector3<S> carried_slip(const Source& in, const Vector3<S>& carried, const BasicConstraint<S>& constraint) {
  const S& most = constraint.friction.stick_distance;
  return (1 - sticking_share(in)) * carried + most / std::max(norm(constraint.slip), most) * constraint.slip;
}

/// The forces of a pair's constraint at no offset.
template <class S>
struct PairForces {
  PairForces(const Pair& pair, const BasicConstraint<S>& constraint, const std::array<S, 4>& weights,
             const BasicFrozenPenalty<S>* penalty)
      : pressing(-constraint.barrier.at(constraint.gap).slope), friction(-constraint.pull()) {
    const Vector3<S> normal = pressing * constraint.normal, sum = normal + friction;
    for (int i = 0; i < pair.count(); ++i) {
      on_corners[i] = weights[i] * sum;
      if (penalty != nullptr) on_corners[i] += penalty->shift()[i] * normal;
    }
  }

  S pressing;
  Vector3<S> friction;  ///< on the first primitive, at the closest points
  std::array<Vector3<S>, 4> on_corners;
};

}  // namespace lissom
