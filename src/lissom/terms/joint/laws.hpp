// What acts on a joint's coordinate in one stage, as springs with bounded tensions, over any scalar.
#pragma once

#include "lissom/energy/constraint_rows.hpp"
#include "lissom/terms/drive/servo.hpp"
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
  S origin;               ///< its rate is (coordinate - origin) / coasting
  S coasted;              ///< where inertia alone would take it
  S order, bound;         ///< the drive's formulas
  double coasting, span;  ///< in statics both are the time that the loading advances
  double rate;            ///< 1 / coasting, and zero in statics
  double hard;            ///< the stiffness that stands for an equation
  double unit;            ///< of the coordinate: a radian, or about the size of what slides
  double servo_share;

  /// Where a drive is to be. It gets there no faster than it may.
  S aim() const {
    if (value_of(laws.max_speed) == forever) return order;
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
  // Friction's give, as a share of a servo's lag. Nothing damps it, so a sudden load slips by several times
  // that.
  static constexpr double stick = 0.01;

  ClampedSpring<S> sticking(const S& limit, double share) const {
    return {std::min(S(hard), limit / (share * servo_lag * unit)), -limit, limit};
  }

  CoordinateSpring<S> driving(const JointKind& kind) const {
    constexpr auto use = SpringUse::drive;
    const auto compliant = [&](const S& stiffness) {
      return kind.is_bounded ? ClampedSpring<S>{stiffness, -bound, bound} : ClampedSpring<S>{stiffness};
    };
    const auto stiff = [&](double share) {
      return kind.is_bounded ? sticking(bound, share) : ClampedSpring<S>{.stiffness = hard, .is_hard = true};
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
      return {use, origin + coasting * speed - history.lag, stiff(stick)};
    }
    if (0 < laws.kp)
      return {use, (laws.kp * aim() + viscous * origin) / (laws.kp + viscous), compliant(laws.kp + viscous)};
    const double share = kind.is_bounded ? servo_share : 1;
    return {use, aim() + (1 - share) * history.lag, stiff(share)};
  }
};

}  // namespace lissom
