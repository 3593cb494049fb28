#pragma once

#include "lissom/model/loading.hpp"

namespace lissom {

class Potential;

/// The derivatives of a loss by a state's motion.
struct MotionCotangents {
  Field position, velocity, acceleration;
};

/// One stage of a scheme of time integration, as its coefficients. With y = (x, v), it extrapolates
///   (x0, v0) = y + lead x y' + beyond x (y - the y before that),
/// minimises mass x inertia^2 / 2 x |x - (x0 + coasting x v0)|^2 + the terms at x, and ends with the velocity
/// (x - x0) / coasting. x0 may intersect, so it enters the inertia alone.
struct Integrator {
  double inertia = 0, coasting = 0;
  double span = 0;  ///< the time that it advances; zero in statics
  double lead = 0, beyond = 0;
  /// The time for which its forces act. With a lead, those of the stage before it act as long again.
  double duration = 0;
  bool keeps_ringing = false;  ///< whether the run does, unlike one of implicit Euler alone

  /// Implicit Euler, in its variational form (Martin et al. 2011).
  static Integrator euler(double dt) {
    return {.inertia = 1 / dt, .coasting = dt, .span = dt, .duration = dt};
  }
  static Integrator statics() { return {}; }
  /// Statics, with each vertex tied to where it is by its mass over `time` squared. That gives a body which
  /// nothing holds yet a finite way to go.
  static Integrator tethered(double time) { return {.inertia = 1 / time}; }

  /// Sets a potential up for the stage from a state, whose time gives the colliders' start. The state must
  /// last. `before` is the one from which the last stage began, and is read only with `beyond`.
  void begin(const State& start, const State& before, const Loading& loading, Potential& potential,
             bool is_solved_once = false) const;

  /// Moves a state's vertices to a stage's solution.
  void finish(const Field& position, const State& before, State& state) const;

  /// Takes derivatives back through `finish`, to the solution and to (x0, v0), which it returns.
  MotionCotangents reverse_finish(MotionCotangents& by_end) const;
  /// Adds those by (x0, v0) and by the target to the derivatives by the start and by the state before it.
  void reverse_begin(const MotionCotangents& by_origin, const Field& by_target, MotionCotangents& by_start,
                     MotionCotangents& by_before) const;
};

/// Those of a step of length h. TR-BDF2 (Bank et al. 1985) and SDIRK2 (Alexander 1977) are L-stable, do the
/// same to a linear motion, and have one matrix in both stages.
std::vector<Integrator> stages_of(Scheme scheme, double h);

/// The accelerations that a state keeps for the predictor. In statics they are the steps' moves.
inline constexpr int remembered_steps = 4;

}  // namespace lissom
