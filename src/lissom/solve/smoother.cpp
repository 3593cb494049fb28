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

// The sweep has other users, so even an interrupt must leave it as it was.
class SweepSettings {
 public:
  SweepSettings(Sweep<double>& sweep, double relaxation, bool keeps_hessians)
      : sweep_(sweep), usual_(sweep.relaxation()) {
    sweep.set_relaxation(relaxation);
    sweep.keep_hessians(keeps_hessians);
  }
  SweepSettings(const SweepSettings&) = delete;
  SweepSettings& operator=(const SweepSettings&) = delete;
  ~SweepSettings() {
    sweep_.set_relaxation(usual_);
    sweep_.keep_hessians(false);
  }

 private:
  Sweep<double>& sweep_;
  double usual_;
};

}  // namespace

int smooth(Potential& potential, const Iterate& iterate, double excess, double fraction, Field& position) {
  Sweep<double>& sweep = potential.sweep();
  const bool is_linear = fraction == 1 && is_nearly_linear(potential, iterate);
  const tuning::Smoothing chosen =
      is_linear && smooths_slowly(potential) ? smoothing_for(excess) : tuning::Smoothing();
  const SweepSettings settings(sweep, chosen.relaxation, is_linear);
  potential.relax(sweep, position, chosen.count, fraction);
  return chosen.count;
}

}  // namespace lissom
