// What an adjoint needs of a step.
#pragma once

#include "lissom/sim/load_increment.hpp"

namespace lissom {

/// The solves of one `Stepper`.
struct Solves {
  std::vector<LoadIncrement> increments;
  double residual = 0;
  Index worst_body = 0;
};

/// Its states are those of the bodies' `Submodel`.
struct IslandRecord {
  using Keys = std::vector<decltype(FrictionState::pair)>;

  std::vector<Index> bodies;
  Solves solves;
  std::vector<FrictionState> first_friction_states;
  Keys first_keys, last_keys;  ///< what the whole calls those, and the ones at the step's end
};

struct StepRecord {
  Solves whole;                       ///< unless there were several islands
  std::vector<IslandRecord> islands;  ///< or else these
  std::optional<State> own_end;       ///< unless it is that of the whole's last stage
  /// The step's outputs, if its sensors were read from those and not in each stage.
  std::vector<double> sensed;

  const State& end() const { return own_end ? *own_end : whole.increments.back().reached; }
};

}  // namespace lissom
