#include "lissom/sim/peaks.hpp"

#include <utility>

namespace lissom {

void PeakFinder::observe(const StepReport& moment, const State& state, StepReport& report) const {
  report.peaks.resize(outputs_.size());
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const Output::Values force = outputs_[i].read(state, moment);
    report.peaks[i] = std::max(report.peaks[i], norm(Vec3{force[0], force[1], force[2]}));
  }
  for (const BodyContact& contact : moment.body_contacts) {
    double& peak = report.pair_peaks[{contact.from, contact.on}];
    peak = std::max(peak, norm(contact.load.total.force));
  }
}

void PeakFinder::finish(const State& state, StepReport& report) const {
  for (ForceSample& sample : std::exchange(report.samples, {}))
    observe({std::move(sample.forces)}, state, report);
  if (dt_ > 2 * report.smoothing) observe(report, state, report);
}

}  // namespace lissom
