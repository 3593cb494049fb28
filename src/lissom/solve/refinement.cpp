#include "lissom/solve/refinement.hpp"

#include "lissom/math/field_algebra.hpp"
#include "lissom/solve/host_hessian.hpp"
#include "lissom/solve/linear_response.hpp"
#include "lissom/solve/loop.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom {
namespace {

// Whether the constraints' forces follow a move linearly, to this fraction of them. A move of a rounding or
// two is as short as any can be.
bool constraints_stay_linear(const Potential& potential, const Field& position, const Field& move,
                             double fraction) {
  double error = 0, forces = 0;
  for (const Constraint& constraint : potential.constraints()) {
    const Vec3 offset = constraint.change_by(move);
    const Response now = constraint.respond({});
    const Vec3 force = constraint.respond<false>(offset).gradient;
    forces += norm(force);
    if (norm(offset) > 2 * std::numeric_limits<double>::epsilon() * norm(position[constraint.vertices[0]]))
      error += norm(force - now.gradient - now.hessian * offset);
  }
  return error <= fraction * forces;
}

}  // namespace

std::optional<Residual> refine_balance(Potential& potential, const ResidualMeter& meter, Minimiser& minimiser,
                                       Iterate& iterate, int& iterations) {
  std::optional<HostHessian> own;
  const auto factor = [&]() -> FactoredHessian* {
    if (own) return &*own;
    if (FactoredHessian* const lent = minimiser.hessian_at(iterate.position, false)) return lent;
    own.emplace(potential, HostHessian::Space::full);
    return own->cholesky().entries() <= tuning::most_entries && own->factor(iterate.position) ? &*own
                                                                                              : nullptr;
  };
  const std::size_t count = iterate.position.size();
  LinearResponse response(potential, iterate);
  Iterate balance = iterate;
  Field correction(count), load(count);
  Progress progress{meter.measure_finely(balance)};
  while (progress.iterations < tuning::most_refinements && response.is_linear(correction) &&
         progress.residual.value > tuning::slow_tolerance * meter.fine_tolerance()) {
    FactoredHessian* const hessian = factor();
    if (hessian == nullptr) break;
    for (std::size_t i = 0; i < count; ++i) load[i] = -times(potential.inertia.free[i], balance.gradient[i]);
    const std::optional<Field> estimate = response.estimate(*hessian, load);
    if (!estimate) break;
    const LinearResponse::Change& change = response.conjugate_change(*estimate);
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

  Iterate other{iterate.position};
  add_scaled(1, correction, other.position);
  const bool is_linear =
      potential.filter_step(iterate.position, other.position, FilterScope::all) == 1 &&
      response.is_linear(correction) &&
      constraints_stay_linear(potential, iterate.position, correction, meter.fine_tolerance());
  potential.evaluate(other);
  if (is_linear || potential.rise(iterate, other) < 0) std::swap(iterate, other);
  potential.update_lagged(iterate);
  if (!is_linear) return std::nullopt;
  iterate.gradient = std::move(balance.gradient);
  iterate.attached = std::move(balance.attached);
  return progress.residual;
}

}  // namespace lissom
