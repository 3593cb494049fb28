#pragma once

#include "lissom/math/threads.hpp"
#include "lissom/math/vector.hpp"

namespace lissom {

/// What a step asks of each vertex on its own: inertia and dead loads, with the energy
/// stiffness/2 |x - target|^2 - force . (x - target), and the axes along which it may move.
struct InertiaTerm {
  std::vector<double> stiffness;  ///< mass x `per_mass`; a carrier's corners have their embedded vertices'
  Field target;                   ///< where the vertex would coast to
  Field force;                    ///< its weight and its share of the point loads
  Field free;                     ///< 1 for an axis that is an unknown, 0 for one that a fixture holds
  double per_mass = 0;            ///< 1 / dt^2 under implicit Euler, and zero in statics
  double lead = 0, beyond = 0;    ///< the `Integrator`'s, for a term that has rates of its own
  bool keeps_ringing = false;     ///< whether the run does, unlike one of implicit Euler alone

  /// Sets the gradient, and returns the energy. The sweep's kernel has both too.
  double evaluate(const Field& position, Field& gradient) const {
    gradient.resize(position.size());
    return parallel_total(position.size(), [&](std::size_t i) {
      const Vec3 offset = position[i] - target[i];
      gradient[i] = stiffness[i] * offset - force[i];
      return dot(offset, 0.5 * stiffness[i] * offset - force[i]);
    });
  }
};

}  // namespace lissom
