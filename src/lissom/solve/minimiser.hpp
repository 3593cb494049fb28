#pragma once

#include "lissom/model/options.hpp"
#include "lissom/solve/residual.hpp"

namespace lissom {

class Archive;
class FactoredHessian;

/// How far a minimiser got.
struct Progress {
  Residual residual;
  int iterations = 0;
  int newton_iterations = 0;  ///< those of them that were Newton's
  int rejected_queries = 0;   ///< those of them in which the analytic step replaced a proposal

  /// Takes in a solve that went on from here.
  void add(const Progress& later) {
    *this = {later.residual, iterations + later.iterations, newton_iterations + later.newton_iterations,
             rejected_queries + later.rejected_queries};
  }
};

enum class Effort : std::uint8_t {
  full,
  rough,      ///< for a solve that only prepares the way for another
  tentative,  ///< for a step that may be cut into shorter ones
  hasty,      ///< for a substep of a step that has been cut, which is sooner cut again
};

/// Moves an iterate down a potential. It never moves a held axis.
class Minimiser {
 public:
  virtual ~Minimiser() = default;

  /// Takes a first guess that was evaluated and accepted, and leaves the last iterate in its place, likewise.
  virtual Progress minimise(Iterate& iterate, Effort effort) = 0;

  /// After a solve, lends its factor, ready to `solve` at that accepted position; null if it has none. Unless
  /// it `must_be_new`, each call counts as an iteration towards renewing it.
  virtual FactoredHessian* hessian_at(const Field& /*position*/, bool /*must_be_new*/) { return nullptr; }
  /// Whether that is a factor of the whole mesh.
  virtual bool has_whole_hessian() const { return false; }

  /// Drops what was learned from earlier steps, after the state or the fixtures have jumped.
  virtual void invalidate() {}

  /// Between steps, writes all that earlier steps have left and later ones depend on, or reads it into a
  /// new minimiser, which then goes on to the same bytes.
  virtual void serialise(Archive& archive) = 0;
};

/// The widest that a Hessian needs.
Bandwidth bandwidth_for(const SolverOptions& options, const Potential& potential);

/// The potential and the meter must outlive the minimiser.
std::unique_ptr<Minimiser> make_minimiser(const SolverOptions& options, Potential& potential,
                                          const ResidualMeter& meter);

/// That of `Method::learned`. Its own folder defines it.
std::unique_ptr<Minimiser> make_learned(const SolverOptions& options, Potential& potential,
                                        const ResidualMeter& meter);

}  // namespace lissom
