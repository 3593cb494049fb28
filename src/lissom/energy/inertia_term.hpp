#pragma once

#include "lissom/math/vector.hpp"

namespace lissom {

/// What a step asks of each vertex on its own: inertia and dead loads, with the energy
/// stiffness/2 |x - target|^2 - force . (x - target), and the axes along which it may move.
struct InertiaTerm {
  std::vector<double>
      stiffness;  ///< mass / dt^2, or zero in statics; a carrier's corners have their embedded vertices'
  Field target;   ///< where the vertex would coast to
  Field force;    ///< its weight and its share of the point loads
  Field free;     ///< 1 for an axis that is an unknown, 0 for one that a fixture holds
  double per_mass = 0;  ///< the stiffness of a unit of mass
};

}  // namespace lissom
