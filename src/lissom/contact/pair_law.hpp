// The force between two primitives, over any scalar. The solver freezes it at each iterate in doubles. The
// adjoint records it on the tape, where the closest points and friction's normal force follow the positions.
//
// A `Source` has one pair's inputs: its `surface`, `pair` and `apart`, and the functions that are called
// here.
#pragma once

#include "lissom/contact/distributed_penalty.hpp"
#include "lissom/contact/mollifier.hpp"
#include "lissom/energy/constraint.hpp"

namespace lissom {

/// How a collider has moved since the step began. On the chord of a turn, its pose is not quite a rotation.
template <class S>
struct ColliderMove {
  ColliderMove(const BasicPose<S>& now, const BasicPose<S>& before)
      : into_rest(inverse(now.rotation)),
        shift(now.shift),
        change{now.rotation - before.rotation, now.shift - before.shift} {}

  Vector3<S> at(const Vector3<S>& place) const { return change(into_rest * (place - shift)); }

  Matrix3<S> into_rest;
  Vector3<S> shift;
  BasicPose<S> change;
};

/// How far the first primitive has moved past the second in this step. A collider counts with the motion that
/// it has where the body is, so a sphere that only spins drags too.
template <class Source, class S = typename Source::Scalar>
Vector3<S> slide_of(const Source& in) {
  const auto sum_of = [&](const auto& value_at) {
    decltype(S() * value_at(0)) sum{};
    for (int i = 0; i < in.pair.count(); ++i) {
      if (in.surface.is_vertex(in.pair.points[i])) sum = sum + in.apart.weights[i] * value_at(i);
    }
    return sum;
  };
  Vector3<S> moved = sum_of([&](int i) { return in.corner(i) - in.start(i); });
  for (const Index object : objects_of(in.surface, in.pair)) {
    const auto move = in.move_of(object);
    if (!move) continue;
    const S sign(in.surface.is_vertex(in.pair.points[0]) ? 1 : -1);
    moved -= sum_of([](int) { return 1.0; }) * move->at(sign * sum_of([&](int i) { return in.corner(i); }));
  }
  return moved;
}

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
  constraint.friction = {-in.friction() * elastic.at(constraint.gap + constraint.lead).slope,
                         in.stick_distance()};
  constraint.slip = constraint.slip_at(carried + slide_of(in));
}

/// What the next step starts with.
template <class S>
Vector3<S> carried_slip(const BasicConstraint<S>& constraint) {
  const S& most = constraint.friction.stick_distance;
  return most / std::max(norm(constraint.slip), most) * constraint.slip;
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
