#pragma once

#include "lissom/sim/load_increment.hpp"
#include "lissom/sim/step_solver.hpp"

namespace lissom {

/// Leaves the solver at the equilibrium under `to`, having come from the state, which is that under `from`.
/// The load goes on in increments, and one that fails or inverts tets is halved. Throws RunError if even
/// a tiny one fails. Where friction changes, they are short enough to follow it. An unstable equilibrium is
/// left for a stable one. Returns the solves that it kept.
std::vector<LoadIncrement> find_equilibrium(StepSolver& solver, const State& state, const Loading& from,
                                            const Loading& to, StepReport& report);

}  // namespace lissom
