#include "lissom/solve/minimiser.hpp"

#include "lissom/solve/film_solver.hpp"
#include "lissom/solve/newton.hpp"
#include "lissom/solve/tuning.hpp"
#include "lissom/solve/two_level.hpp"
#include "lissom/solve/vbd.hpp"

namespace lissom {
namespace {

// Without inertia, a nearly incompressible solid has uneven equilibria too, and sweeps from a strained guess
// may lead to one. The refactoring policy would soon factor its whole mesh anyway.
bool defeats_sweeps(const SolverOptions& options, const Model& model) {
  return options.is_static && model.vertex_count() <= tuning::most_newton_vertices &&
         std::ranges::any_of(model.materials,
                             [](const Material& one) { return one.lam > tuning::incompressible * one.mu; });
}

}  // namespace

Bandwidth bandwidth_for(const SolverOptions& options, const Potential& potential) {
  return options.method == Method::vbd ? Bandwidth::diagonal
                                       : potential.bandwidth_for(options.is_static ? 0 : 1 / options.dt);
}

std::unique_ptr<Minimiser> make_minimiser(const SolverOptions& options, Potential& potential,
                                          const ResidualMeter& meter) {
  const Bandwidth width = bandwidth_for(options, potential);
  potential.set_bandwidth(width);
  potential.profile.trace = options.trace;
  switch (options.method) {
    case Method::vbd: return std::make_unique<Vbd>(potential, meter, options.vbd, options.precision);
    case Method::newton: return std::make_unique<Newton>(potential, meter, options.max_iterations);
    case Method::learned: return make_learned(options, potential, meter);
    case Method::automatic: break;
  }
  if (potential.any_term(&Term::has_mixed_form))
    return std::make_unique<FilmSolver>(potential, meter, options, width);
  if (defeats_sweeps(options, potential.model()))
    return std::make_unique<Newton>(potential, meter, options.max_iterations);
  return std::make_unique<TwoLevel>(potential, meter, options.max_iterations);
}

}  // namespace lissom
