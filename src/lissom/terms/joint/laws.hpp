// What acts on a joint's coordinate in one stage, as springs with bounded tensions, over any scalar.
#pragma once

#include "lissom/energy/constraint_rows.hpp"
#include "lissom/terms/joint/joint.hpp"

namespace lissom {

enum class SpringUse : std::uint8_t { spring, damper, armature, friction, stop, drive };

/// A spring from the coordinate to `aim`.
template <class S>
struct CoordinateSpring {
  SpringUse use;
  S aim;
  ClampedSpring<S> law;

  S tension(const S& coordinate) const { return law.tension(coordinate - aim); }
  /// The stretch that it carries on.
  S given(const S& coordinate) const {
    return 0 < law.stiffness ? tension(coordinate) / law.stiffness : S(0);
  }
};

template <class S>
struct CoordinateStage {
  JointLaws<S> laws;
  JointHistory<S> history;
  S placed;               ///< the coordinate at rest
  S first;                ///< and at the stage's start
  S origin;               ///< its rate is (coordinate - origin) / coasting
  S coasted;              ///< where inertia alone would take it
  S order, bound;         ///< the drive's formulas
  double coasting, span;  ///< in statics both are the time that the loading advances
  double rate;            ///< 1 / coasting, and zero in statics
  double hard;            ///< the stiffness that stands for an equation
  double unit;            ///< of the coordinate: a radian, or about the size of what slides
  double lag;             ///< at which a stiff drive has all its force, in units
  double servo_share;

  /// Where a drive is to be. A compliant one's spring is taken there no faster than it may move.
  S aim() const {
    if (!(0 < laws.kp) || value_of(laws.max_speed) == forever) return order;
    const S last = placed + history.aim, reach = span * laws.max_speed;
    return std::clamp(order, last - reach, last + reach);
  }

  /// Slack ones are left out unless they are `all` wanted, for the gradient by a constant that is zero.
  std::vector<CoordinateSpring<S>> springs(const JointKind& kind, bool all) const {
    using enum SpringUse;
    std::vector<CoordinateSpring<S>> springs;
    springs.reserve(7);
    const auto add_linear = [&](auto use, const S& at, const S& stiffness) {
      if (all || 0 < stiffness) springs.push_back({use, at, {stiffness}});
    };
    add_linear(spring, laws.rest, laws.stiffness);
    add_linear(damper, origin, rate * laws.damping);
    add_linear(armature, coasted, rate * rate * laws.armature);
    if (0 < laws.friction)
      springs.push_back({friction, origin - history.slip, sticking(laws.friction, stick)});
    if (-forever < value_of(laws.low)) springs.push_back({stop, laws.low, {hard, -forever, 0, true}});
    if (value_of(laws.high) < forever) springs.push_back({stop, laws.high, {hard, 0, forever, true}});
    if (kind.drive != JointDrive::none) springs.push_back(driving(kind));
    return springs;
  }

 private:
  // Friction's give, in units. Nothing damps it, so a sudden load slips by several times that.
  static constexpr double stick = 1e-6;

  ClampedSpring<S> sticking(const S& limit, double give) const {
    return {std::min(S(hard), limit / (give * unit)), -limit, limit};
  }

  CoordinateSpring<S> driving(const JointKind& kind) const {
    constexpr auto use = SpringUse::drive;
    const auto compliant = [&](const S& stiffness) {
      return kind.is_bounded ? ClampedSpring<S>{stiffness, -bound, bound} : ClampedSpring<S>{stiffness};
    };
    const auto stiff = [&](double give) {
      return kind.is_bounded ? sticking(bound, give) : ClampedSpring<S>{.stiffness = hard, .is_hard = true};
    };
    const S viscous = rate * laws.kd;
    if (kind.drive == JointDrive::force) {
      const S force = kind.is_bounded ? std::clamp(order, -bound, bound) : order;
      return {use, placed, {0, -force, -force}};
    }
    if (kind.drive == JointDrive::speed) {
      const S speed =
          value_of(laws.max_speed) == forever ? order : std::clamp(order, -laws.max_speed, laws.max_speed);
      if (0 < viscous) return {use, origin + coasting * speed, compliant(viscous)};
      return {use, origin + coasting * speed - history.lag, stiff(std::min(stick, lag))};
    }
    if (0 < laws.kp)
      return {use, (laws.kp * aim() + viscous * origin) / (laws.kp + viscous), compliant(laws.kp + viscous)};
    const double share = kind.is_bounded ? servo_share : 1;
    S goal = order + (1 - share) * (first - placed - history.aim);
    // At its speed limit it is a drive by speed, so after a stall it goes on from where it is.
    if (value_of(laws.max_speed) < forever) {
      const S here = first - history.lag, reach = span * laws.max_speed;
      goal = std::clamp(goal, here - reach, here + reach);
    }
    return {use, goal, stiff(share * lag)};
  }
};

}  // namespace lissom
