#include "lissom/solve/smoother.hpp"

#include "lissom/solve/tuning.hpp"

namespace lissom {
namespace {

// Nothing then changes much from one sweep to the next.
bool is_nearly_linear(const Potential& potential, const Iterate& iterate) {
  return potential.inverse_dt() > 0 && potential.constraints().empty() && potential.dofs().is_identity() &&
         potential.matrix_sweep().empty() && !has_films(potential.model()) &&
         !potential.is_distorted(iterate);
}

bool smooths_slowly(const Potential& potential) {
  for (Index part = 0; part < potential.topology().parts.size(); ++part) {
    const Material material = potential.material_of_part(part);
    if (material.lam < tuning::slowly_smoothed_lam * material.mu) return false;
  }
  return true;
}

tuning::Smoothing smoothing_for(double excess) {
  for (const tuning::Smoothing& one : tuning::slow_smoothings) {
    if (excess < one.excess) return one;
  }
  return {};
}

}  // namespace

void smooth(Potential& potential, const Iterate& iterate, double excess, double fraction, Field& position) {
  Sweep<double>& sweep = potential.sweep();
  const bool is_linear = fraction == 1 && is_nearly_linear(potential, iterate);
  const tuning::Smoothing chosen =
      is_linear && smooths_slowly(potential) ? smoothing_for(excess) : tuning::Smoothing();
  sweep.keep_hessians(is_linear);
  sweep.set_relaxation(chosen.relaxation);
  potential.relax(sweep, position, chosen.count, fraction);
  sweep.keep_hessians(false);
  sweep.set_relaxation(tuning::over_relaxation);
}

}  // namespace lissom
