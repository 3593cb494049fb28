#include "lissom/solve/two_level.hpp"
#include "lissom/solve/tune.hpp"

namespace lissom {

TwoLevel::TwoLevel(Potential& potential, const ResidualMeter& meter, int max_iterations)
    : potential_(potential),
      meter_(meter),
      max_iterations_(max_iterations > 0 ? max_iterations : 1000),
      coarse_(potential) {}

bool TwoLevel::improve(Iterate& iterate) {
  coarse_.step(iterate, coarse_size_, swept_);
  potential_.relax(potential_.sweep(), swept_, int(tune("SWEEPS", 2)));
  const bool mixed = anderson_.mix(iterate.position, swept_, other_.position);
  potential_.evaluate(other_);
  bool lower = potential_.rise(iterate, other_) < 0;
  if (!lower && mixed) {
    if (tune("TRACE", 0)) printf("   drop anderson\n");
    anderson_.reset();
    anderson_.mix(iterate.position, swept_, other_.position);
    potential_.evaluate(other_);
    lower = potential_.rise(iterate, other_) < 0;
  }
  if (!lower) {
    anderson_.reset();
    coarse_size_ /= 4;
    return false;
  }
  if (coarse_size_ < 1) coarse_size_ *= 2, anderson_.reset();
  std::swap(iterate, other_);
  potential_.follow(iterate);
  return true;
}

Progress TwoLevel::minimise(Iterate& iterate) {
  Progress progress{meter_.measure(iterate)};
  if (progress.residual.rounding || !std::isfinite(progress.residual.value)) return progress;
  anderson_.reset();
  coarse_size_ = 1;
  int since = 0;
  while (progress.iterations < max_iterations_) {
    if (!factored_ || since >= tune("REBUILD", 30)) {
      factored_ = coarse_.rebuild(iterate.position);
      anderson_.reset();
      since = 0;
    }
    ++since;
    ++progress.iterations;
    const bool improved = improve(iterate);
    if (improved) progress.residual = meter_.measure(iterate);
    if (tune("TRACE", 0)) printf("%3d r %.2e E %.10e size %g inv %g %s\n", progress.iterations, progress.residual.value, iterate.energy.total, coarse_size_, iterate.energy.inverted_corners / 4, improved ? "" : "rejected");
    if (improved && has_settled(potential_, meter_, progress.residual, other_, iterate)) break;
  }
  return progress;
}

}  // namespace lissom
