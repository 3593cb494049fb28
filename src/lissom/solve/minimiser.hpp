#pragma once

#include "lissom/model/options.hpp"
#include "lissom/solve/residual.hpp"

namespace lissom {

class Archive;

/// Of a step under `auto`.
constexpr int usual_iteration_limit = 1000;

/// How far a minimiser got.
struct Progress {
  Residual residual;
  int iterations = 0;
  int newton_iterations = 0;  ///< those of them that were Newton's
  int rejected_queries = 0;   ///< those of them in which the analytic step replaced a network's
};

enum class Effort : std::uint8_t {
  full,
  rough,      ///< for a solve that only prepares the way for another
  tentative,  ///< for a step that may be cut into shorter ones
  hasty,      ///< for a piece of a step that has been cut, which is sooner cut again
};

/// Moves an iterate down a potential. It never moves a held axis.
class Minimiser {
 public:
  virtual ~Minimiser() = default;

  /// Takes a first guess that was evaluated and followed, and leaves the last iterate in its place, likewise.
  virtual Progress minimise(Iterate& iterate, Effort effort) = 0;

  /// Drops what was learned from earlier steps, after the state or the fixtures have jumped.
  virtual void forget() {}

  /// Between steps, writes all that earlier steps have left and later ones depend on, or reads it into a
  /// new minimiser, which then goes on to the same bytes.
  virtual void keep(Archive& archive) = 0;
};

/// The widest that a Hessian needs.
BendingWidth bending_width_for(const SolverOptions& options, const Bending& bending);

/// The potential and the meter must outlive the minimiser.
std::unique_ptr<Minimiser> make_minimiser(const SolverOptions& options, Potential& potential,
                                          const ResidualMeter& meter);

/// Friction and the normal forces feed back on each other, so a step that has not settled after some
/// iterations lets friction follow them ever more slowly. In the end it stops, so that a step which falls
/// short is at least in balance with the friction that it had.
inline double friction_lag(int iterations) {
  if (iterations < 15) return 0;
  return iterations < 800 ? 1 - std::clamp(20.0 / iterations, 0.05, 0.5) : 1;
}

/// Lets gaps that the guard has left tight open again, by sweeps alone. A long move along a curved surface
/// uses up a gap, and the next would use up what is left. `other` is scratch space.
void ease_tight_gaps(Potential& potential, Iterate& iterate, Iterate& other);

/// Whether a step keeps straining the material further without nearing a balance, as a bursting balloon does.
/// Such a potential has no minimum. The strains are those of `Potential::squared_strain`.
inline bool runs_away(const Progress& progress, double first_strain, double strain) {
  const double growth = strain - 2 * first_strain;
  return progress.residual.value > 0.02 && progress.iterations >= 15 &&
         growth > (progress.iterations < 40 ? 1 : 0.1);
}

/// Whether a rough solve has done enough.
inline bool is_roughly_done(const Progress& progress) {
  return progress.residual.value < 0.01 || progress.iterations >= 12;
}

/// Whether a step is better cut into shorter ones than solved on.
bool gives_up(Effort effort, const Progress& progress, const Potential& potential);

/// Whether a minimiser may stop at `iterate`, having come from `previous`: the residual is within the
/// tolerance, and the last move was small beside the step's own motion. The more `iterations` of linear
/// convergence it took, the less each removes of the error, and the smaller that move must be.
bool has_settled(const Potential& potential, const ResidualMeter& meter, const Residual& residual,
                 const Iterate& previous, const Iterate& iterate, int iterations = 1);

}  // namespace lissom
