#pragma once

#include "lissom/model/loading.hpp"

namespace lissom {

class Potential;

/// A scheme of time integration, as three coefficients. A stage minimises
///   mass x inertia^2 / 2 x |x - (x0 + coasting x v0)|^2 + the terms at x,
/// and ends with the velocity rate x (x - x0). The adjoint reads the same three.
struct Integrator {
  double inertia = 0, coasting = 0, rate = 0;

  /// Implicit Euler, in its variational form (Martin et al. 2011).
  static Integrator euler(double dt) { return {1 / dt, dt, 1 / dt}; }
  static Integrator statics() { return {}; }
  /// Statics, with each vertex tied to where it is by its mass over `time` squared. That gives a body which
  /// nothing holds yet a finite way to go.
  static Integrator tethered(double time) { return {.inertia = 1 / time}; }

  /// Sets a potential up for the stage from a state, whose time gives the colliders' start. The state must
  /// last.
  void begin(const State& start, const Loading& loading, Potential& potential,
             bool is_solved_once = false) const;

  /// Moves a state's vertices to a stage's solution.
  void finish(const Field& position, State& state) const;
};

/// The accelerations that a state keeps for the predictor. In statics they are the steps' moves.
inline constexpr int remembered_steps = 4;

}  // namespace lissom
