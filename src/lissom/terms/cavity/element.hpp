#pragma once

#include "lissom/energy/element.hpp"

namespace lissom {

/// A volume and its first moment.
template <class S>
struct VolumeMoments {
  S volume{};
  Vector3<S> first;

  LISSOM_HD void operator+=(const VolumeMoments& other) {
    *this = {volume + other.volume, first + other.first};
  }
};

/// A triangle of a closed wall, wound out of the fluid. Its parameters are an origin, the pressure there, and
/// the pressure's gradient.
struct CavityWall {
  static constexpr int nodes = 3, parameters = 7;
  static constexpr bool is_load = true;

  /// Of the tet between it and the origin. By the divergence theorem, these add up to the cavity's.
  template <class S>
  LISSOM_HD static VolumeMoments<S> moments(const Nodes<S, nodes>& x, const Vector3<S>& origin) {
    const Vector3<S> a = x[0] - origin, b = x[1] - origin, c = x[2] - origin;
    const S volume = S(1.0 / 6) * dot(a, cross(b, c));
    return {volume, S(0.25) * volume * (a + b + c)};
  }

  /// Minus the integral of the pressure over that tet.
  template <class S>
  LISSOM_HD static S energy(const Nodes<S, nodes>& x, const std::array<S, parameters>& p) {
    const VolumeMoments<S> own = moments(x, {p[0], p[1], p[2]});
    return -(p[3] * own.volume + dot(Vector3<S>{p[4], p[5], p[6]}, own.first));
  }
};

}  // namespace lissom
