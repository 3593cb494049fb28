// Formulas that are not continuous.
#pragma once

#include "lissom/model/loading.hpp"

namespace lissom {

/// Whether a fixture, a collider or the like is told to jump in the step of `dt` from a state, which was
/// reached under `last`. No substep is short enough for that.
bool has_jumping_motion(const Model& model, const State& state, const Loading& last, double dt);

/// Whether a force jumps or something is let go as that step begins, so that the state's accelerations no
/// longer hold.
bool has_jumping_load(const Model& model, const State& state, const Loading& last, double dt);

}  // namespace lissom
