#pragma once

#include "lissom/model/options.hpp"
#include "lissom/solve/residual.hpp"

namespace lissom {

/// How far a minimiser got.
struct Progress {
  Residual residual;
  int iterations = 0;
  int newton_iterations = 0;  ///< those of them that were Newton's
};

/// Moves an iterate down a potential. It never moves a held axis.
class Minimiser {
 public:
  virtual ~Minimiser() = default;

  /// Takes an evaluated first guess, and leaves the last iterate in its place, evaluated too.
  virtual Progress minimise(Iterate& iterate) = 0;

  /// Drops what was learned from earlier steps, after the state or the fixtures have jumped.
  virtual void forget() {}
};

/// The potential and the meter must outlive the minimiser.
std::unique_ptr<Minimiser> make_minimiser(const SolverOptions& options, Potential& potential,
                                          const ResidualMeter& meter);

/// Whether a minimiser may stop at `iterate`, having come from `previous`: the residual is within the
/// tolerance, and the last move was small beside the step's own motion. The more `iterations` of linear
/// convergence it took, the less each removes of the error, and the smaller that move must be.
bool has_settled(const Potential& potential, const ResidualMeter& meter, const Residual& residual,
                 const Iterate& previous, const Iterate& iterate, int iterations = 1);

}  // namespace lissom
