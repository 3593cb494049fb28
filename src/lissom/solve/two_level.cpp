#include "lissom/solve/two_level.hpp"

#include "lissom/solve/newton.hpp"

namespace lissom {
namespace {

// Both were the fastest over beams and real meshes, within a flat optimum.
constexpr int sweeps = 3;
constexpr double over_relaxation = 1.25;

}  // namespace

TwoLevel::TwoLevel(Potential& potential, const ResidualMeter& meter, int max_iterations)
    : potential_(potential),
      meter_(meter),
      max_iterations_(max_iterations > 0 ? max_iterations : 1000),
      ladder_(potential, meter.tolerance()) {
  potential.sweep().set_relaxation(over_relaxation);
}

bool TwoLevel::improve(FactoredHessian& hessian, Iterate& iterate) {
  const auto is_lower = [&] {
    potential_.evaluate(other_);
    return potential_.rise(iterate, other_) < 0;
  };
  hessian.aim(iterate);
  for (; step_size_ > 1e-6; step_size_ /= 4) {
    hessian.move(iterate.position, step_size_, swept_);
    potential_.relax(potential_.sweep(), swept_, sweeps);
    const bool mixed = anderson_.mix(iterate.position, swept_, other_.position);
    bool lower = is_lower();
    if (!lower && mixed) {
      anderson_.reset();
      anderson_.mix(iterate.position, swept_, other_.position);
      lower = is_lower();
    }
    if (!lower || step_size_ < 1) anderson_.reset();
    if (lower) {
      step_size_ = std::min(1.0, 2 * step_size_);
      std::swap(iterate, other_);
      potential_.follow(iterate);
      return true;
    }
  }
  step_size_ = 1;
  return false;
}

Progress TwoLevel::minimise(Iterate& iterate) {
  Progress progress{meter_.measure(iterate)};
  if (progress.residual.rounding || !std::isfinite(progress.residual.value)) return progress;
  ladder_.begin_step();
  anderson_.reset();
  step_size_ = 1;
  constexpr int patience = 100;  // iterations on the full Hessian before Newton's method takes over
  int on_full = 0;
  while (progress.iterations < max_iterations_) {
    bool improved = false;
    if (on_full < patience) {
      const bool renewed = ladder_.prepare(iterate.position);
      if (renewed) anderson_.reset();
      if (ladder_.current() == nullptr) break;
      if (ladder_.full() != nullptr) ++on_full;
      improved = improve(*ladder_.current(), iterate);
      if (!improved && renewed) break;
      if (!improved) ladder_.forget();
    } else {
      improved = newton_iteration(potential_, *ladder_.full(), iterate, other_);
      if (!improved) break;
      ++progress.newton_iterations;
    }
    ++progress.iterations;
    progress.residual = meter_.measure(iterate);
    if (improved && has_settled(potential_, meter_, progress.residual, other_, iterate, progress.iterations))
      break;
  }
  return progress;
}

}  // namespace lissom
