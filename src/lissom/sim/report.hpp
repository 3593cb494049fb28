#pragma once

#include "lissom/math/vector.hpp"

namespace lissom {

/// A force, and its torque about the origin.
struct Wrench {
  Vec3 force, torque;
};

/// The health and the read-outs of one step.
struct StepReport {
  bool converged = false;
  double residual = 0;   ///< unbalanced force over the force scale, in the worst connected part
  Index worst_body = 0;  ///< the body of that part
  int iterations = 0;    ///< sweeps, two-level iterations and Newton iterations, as the method makes them
  int newton_iterations = 0;  ///< those of them that were Newton's
  int increments = 1;         ///< the pieces into which a static step cut its load
  double seconds = 0;

  std::vector<Wrench> reactions;  ///< what the material exerts on each fixture
  double kinetic_energy = 0;
  double elastic_energy = 0;
  std::vector<Index> inverted_tets;  ///< ascending
};

}  // namespace lissom
