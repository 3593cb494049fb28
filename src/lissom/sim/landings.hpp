#pragma once

#include "lissom/contact/pair.hpp"
#include "lissom/sim/integrator.hpp"
#include "lissom/solve/potential.hpp"

namespace lissom {

/// A pair of hard surfaces that touch at the end of a stage.
struct HardTouch {
  std::size_t active;  ///< among the contact's pairs
  Vec3 place;
  Vec3 collider_velocity;  ///< what a collider adds to the velocity of the first side past the second
  double speed;            ///< with which they met, or zero
  double restitution;
};

/// The contacts of a stage that have stopped an approach. However short the stage, a node that lands loses
/// its normal speed at once. Implicit Euler takes that energy, and a second-order scheme throws the node back
/// with more.
struct Landings {
  double soft = 0, hard = 0;  ///< that energy: of nodes, and of rigid bodies among themselves and colliders
  double stake = 0;           ///< the most of any, if the whole of its two parts were stopped
  double first = 1;           ///< the fraction of the stage after which the fast ones begin
  double node_time = 0;       ///< in which sound crosses the element behind the greatest
  std::vector<HardTouch> hard_touches;

  double energy() const { return soft + hard; }
  /// Takes in those of a stage that spans this part of the whole.
  void add(const Landings& stage, double from, double length);
};

/// Of a stage from `start` that has ended at the potential's last accepted iterate. The start's velocities
/// are those of a time `lag` before it.
Landings find_landings(const Potential& potential, const Integrator& stage, const State& start, double lag,
                       const Field& position);

/// The least time in which sound crosses an element of a solid.
double least_node_time(const Model& model, const Topology& topology);

}  // namespace lissom
