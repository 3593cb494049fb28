// How a servo with a bounded force follows its order.
#pragma once

#include "lissom/energy/term.hpp"

namespace lissom {

/// It lags by up to this fraction of its body's largest radius, or of a radian, before it pushes with all its
/// force.
inline constexpr double servo_lag = 1e-4;
/// In seconds. The force follows the lag that is foreseen so far ahead, or the body would ring about its
/// target.
inline constexpr double servo_lead = 1e-3;

/// The spring's share of the servo's stiffness with its lead. The servo has no force where
/// lag + lead x its rate = (lag - (1 - share) x the last lag) / share is zero.
inline double servo_share(const Stage& stage, double lead = servo_lead) {
  return stage.inertia.keeps_ringing ? 1 / (1 + lead * stage.inverse_dt) : 1;
}

}  // namespace lissom
