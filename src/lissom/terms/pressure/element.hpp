#pragma once

#include "lissom/energy/element.hpp"

namespace lissom {

/// A follower load: a pressure on a triangle, against its current normal. Each corner takes a third. It has a
/// potential only where the patch is closed or its rim is held.
struct PressedFace {
  static constexpr int nodes = 3, parameters = 2;  // the pressure, and the triangle's weight

  static constexpr bool is_load = true;

  template <class S>
  LISSOM_HD static Nodes<S, nodes> residual(const Nodes<S, nodes>& x, const std::array<S, parameters>& p) {
    const Vector3<S> fraction = p[0] * p[1] / S(6) * cross(x[1] - x[0], x[2] - x[0]);
    return {fraction, fraction, fraction};
  }
};

}  // namespace lissom
