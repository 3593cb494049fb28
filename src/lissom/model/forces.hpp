#pragma once

#include "lissom/math/vector.hpp"
#include "lissom/model/pair_load.hpp"

namespace lissom {

/// A force, and its torque about the origin.
struct Wrench {
  Vec3 force, torque;

  void add(const Vec3& more, const Vec3& place) {
    force += more;
    torque += cross(place, more);
  }
  void operator+=(const Wrench& other) {
    force += other.force;
    torque += other.torque;
  }
};

/// What one side of a contact exerts on the other.
struct ContactLoad {
  Wrench total;
  Vec3 friction;  ///< its part of the force; the rest is the normal force
};

/// The load of body `from` on body `on`, with `from` < `on`.
struct BodyContact {
  Index from, on;
  ContactLoad load;
};

/// The read-outs among which a step's forces are.
struct Forces {
  std::vector<Wrench> reactions;           ///< what the material exerts on each fixture
  std::vector<double> outputs;             ///< all other read-outs that `outputs_of` lists as stored
  std::vector<BodyContact> body_contacts;  ///< only those that touch, ascending
  std::vector<PairLoad> pair_loads;        ///< only where the contact options ask for them
};

}  // namespace lissom
