#pragma once

#include <array>
#include <vector>

#include "lissom/math/vector.hpp"

namespace lissom {

/// The forces between two primitives that touch, at their corners. A pad's touch is made of these.
struct PairLoad {
  std::array<Index, 2> owners;    ///< of the two sides: the bodies, and then the colliders
  std::array<Index, 4> vertices;  ///< -1 for a collider's point, and for the corners that a wall lacks
  std::size_t split;              ///< where the second side's corners begin
  std::array<Vec3, 4> pressing, friction;
  std::array<double, 2> skins;  ///< how far each side's surface lies outside its primitive
  double time;                  ///< the mean of those at which it has acted
};

/// Makes the mean over time of two lists, of which the earlier has this fraction. Each pair is in it once.
void blend_pair_loads(std::vector<PairLoad>& later, const std::vector<PairLoad>& earlier, double fraction);

}  // namespace lissom
