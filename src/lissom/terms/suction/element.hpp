#pragma once

#include "lissom/energy/element.hpp"

namespace lissom {

/// A vacuum that draws on some of a triangle, along its current normal. Each parameter is the vacuum times
/// the integral of a corner's share over that part, over the triangle's area.
struct DrawnFace {
  static constexpr int nodes = 3, parameters = 3;
  static constexpr bool is_load = true;

  template <class S>
  LISSOM_HD static Nodes<S, nodes> residual(const Nodes<S, nodes>& x, const std::array<S, parameters>& p) {
    const Vector3<S> inward = S(0.5) * cross(x[2] - x[0], x[1] - x[0]);
    return {p[0] * inward, p[1] * inward, p[2] * inward};
  }
};

}  // namespace lissom
