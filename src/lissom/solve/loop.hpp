// The one loop of every method that iterates to a tolerance:
//
//   repeat:  improve the iterate, by the method's own means
//            measure the residual
//            near a balance, update the multipliers and measure again
//            stop if it has settled, or if the method is stuck or gives up
#pragma once

#include "lissom/solve/minimiser.hpp"

namespace lissom {

/// What a method does in the loop.
class Iteration {
 public:
  struct Result {
    enum Kind : std::uint8_t { moved, retry, stuck };
    Kind kind;
    std::string_view method;  ///< for the trace
    bool is_newton = false;
    int slowness = 1;        ///< the iterations of linear convergence that have led here
    bool may_settle = true;  ///< whether a small residual and a small move vouch for the position
  };

  virtual ~Iteration() = default;

  /// Takes an accepted iterate, and leaves one.
  virtual Result improve(Iterate& iterate, const Progress& progress) = 0;
  /// The iterate before the last move.
  virtual const Iterate& previous() const = 0;
  /// Is asked after each iteration that has not settled.
  virtual bool goes_on(const Iterate& iterate, const Progress& progress) = 0;
  /// Is told that the potential has changed.
  virtual void restart(const Iterate& /*iterate*/) {}
};

/// Goes on from `progress`, up to `limit` iterations in all. True if the solve is done, as far as its effort
/// asks.
bool run_loop(Iteration& method, Potential& potential, const ResidualMeter& meter, Effort effort, int limit,
              Iterate& iterate, Progress& progress);

/// Tells the options' trace, if there is one, of an iteration that has led from one position to the other.
void trace_iteration(const Potential& potential, std::string_view method, const Progress& progress,
                     const Field& from, const Field& to);

/// The fraction of its load that the next Newton step may leave, if it is solved by iteration.
double linear_accuracy(const Potential& potential, const ResidualMeter& meter, const Progress& progress);

/// The fraction of the way by which friction stays behind its normal forces, after so many iterations.
double friction_lag(int iterations);

/// Lets gaps that the filter has left tight open again, by sweeps alone. A long move along a curved surface
/// uses up a gap, and the next would use up what is left. `other` is scratch space.
void ease_tight_gaps(Potential& potential, Iterate& iterate, Iterate& other);

/// Whether a step keeps straining the material further without nearing a balance, as a bursting balloon does.
/// Such a potential has no minimum. The strains are those of `Potential::squared_strain`.
bool runs_away(const Progress& progress, double first_strain, double strain);

/// Whether a step is better cut into shorter ones than solved on.
bool gives_up(Effort effort, const Progress& progress, const Potential& potential);

/// Whether a minimiser may stop at `iterate`, having come from `previous`: the residual is within the
/// tolerance, and the last move was small beside the step's own motion. The more `iterations` of linear
/// convergence it took, the less each removes of the error, and the smaller that move must be.
bool has_settled(const Potential& potential, const ResidualMeter& meter, const Residual& residual,
                 const Iterate& previous, const Iterate& iterate, int iterations = 1);

}  // namespace lissom
