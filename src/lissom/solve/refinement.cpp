#include "lissom/solve/refinement.hpp"

#include "lissom/math/field_algebra.hpp"
#include "lissom/solve/linear_response.hpp"
#include "lissom/solve/loop.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom {

std::optional<Residual> refine_balance(Potential& potential, const ResidualMeter& meter, Minimiser& minimiser,
                                       Iterate& iterate, int& iterations) {
  std::optional<FactoredHessian> own;
  const auto factor = [&]() -> FactoredHessian* {
    if (own) return &*own;
    if (FactoredHessian* const lent = minimiser.hessian_at(iterate.position, false)) return lent;
    own.emplace(potential, FactoredHessian::Space::full);
    return own->cholesky().entries() <= tuning::most_entries && own->factor(iterate.position) ? &*own
                                                                                              : nullptr;
  };
  const std::size_t count = iterate.position.size();
  LinearResponse response(potential, iterate);
  Iterate balance = iterate;
  Field correction(count), load(count);
  Progress progress{meter.measure_finely(balance)};
  while (progress.iterations < tuning::most_refinements &&
         progress.residual.value > tuning::slow_tolerance * meter.fine_tolerance()) {
    FactoredHessian* const hessian = factor();
    if (hessian == nullptr) break;
    for (std::size_t i = 0; i < count; ++i) load[i] = -times(potential.inertia.free[i], balance.gradient[i]);
    const LinearResponse::Change& change =
        response.conjugate_change(response.estimate(*hessian, own || minimiser.has_whole_hessian(), load));
    const double amount = dot_product(change.move, load) / change.curvature;
    if (!std::isfinite(amount)) break;
    add_scaled(amount, change.move, correction);
    add_scaled(amount, change.gradient, balance.gradient);
    add_scaled(amount, change.attached, balance.attached);
    ++progress.iterations;
    progress.residual = meter.measure_finely(balance);
    trace_iteration(potential, "refined", progress, Field(count), correction);
  }
  iterations += progress.iterations;

  Field position = iterate.position;
  add_scaled(1, correction, position);
  const bool is_cut = potential.filter_step(iterate.position, position, FilterScope::all) < 1;
  iterate.position = std::move(position);
  potential.evaluate(iterate);
  potential.update_lagged(iterate);
  if (is_cut || !response.is_linear(correction)) return std::nullopt;
  iterate.gradient = std::move(balance.gradient);
  iterate.attached = std::move(balance.attached);
  return progress.residual;
}

}  // namespace lissom
