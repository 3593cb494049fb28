#pragma once

#include <array>
#include <limits>

#include "lissom/math/dual.hpp"

namespace lissom {

/// A spring whose tension is bounded: Huber's energy. It is a plain spring without bounds, a servo or
/// friction with two, a stop with one at zero, and a dead force where they meet.
template <class S = double>
struct ClampedSpring {
  S stiffness{0};
  S least{-std::numeric_limits<double>::infinity()}, most{std::numeric_limits<double>::infinity()};
  bool is_hard = false;  ///< it stands for an equation, and is as stiff as the bodies

  S tension(const S& stretch) const { return std::clamp(stiffness * stretch, least, most); }
  bool is_clamped(double stretch) const {
    return !(least < stiffness * stretch && stiffness * stretch < most);
  }
  double tangent(double stretch) const { return is_clamped(stretch) ? 0 : stiffness; }
  double energy(double stretch) const {
    const double force = tension(stretch);
    return force * (stretch - (stiffness > 0 ? force / (2 * stiffness) : 0));
  }
};

/// Up to three equations among the control points of rigids, linearised. Each has a law of its own.
struct ConstraintRows {
  struct End {
    Index vertex;
    Mat3 slopes;  ///< of the stretches, by rows
  };
  std::vector<End> ends;
  Vec3 stretch;   ///< a length
  Vec3 expected;  ///< of the hard rows: the stretch that gives the last stage's tension
  std::array<ClampedSpring<>, 3> laws;

  Vec3 change_by(const Field& move) const {
    Vec3 sum;
    for (const End& end : ends) sum += end.slopes * move[end.vertex];
    return sum;
  }
};

}  // namespace lissom
