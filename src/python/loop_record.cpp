#include "python/loop_record.hpp"

#include <utility>

namespace lissom::python {

std::vector<Warning> Doubts::observe(const State& state, const StepReport& report) {
  mesh_errors.observe(state, report.elastic_energy);
  return health.observe(state, report);
}

Outcome Doubts::outcome(const State& last) const {
  Outcome so_far{.warnings = scene.warnings};
  mesh_errors.report(last, so_far);
  std::ranges::move(health.warnings(), std::back_inserter(so_far.warnings));
  return so_far;
}

StepReport LoopRecord::Past::no_steps() {
  StepReport report;
  report.converged = true;
  report.substeps = 0;
  return report;
}

void LoopRecord::Past::serialise(Archive& archive) {
  doubts.health.serialise(archive, false);
  doubts.mesh_errors.serialise(archive);
  archive(seconds, unstored.converged, unstored.substeps, unstored.peaks);
  archive.each(unstored.pair_peaks, [&](double& peak) { archive(peak); });
}

LoopRecord::LoopRecord(const std::shared_ptr<const Loaded>& loaded, const Scene& live, bool has_all_vertices)
    : scene_(live), store_(loaded, live, has_all_vertices, true), past_(std::make_unique<Past>(live)) {}

void LoopRecord::add(const State& state, StepReport report) {
  past_->doubts.observe(state, report);
  past_->seconds += report.seconds;
  report.take_in(past_->unstored);
  report.converged = report.converged && past_->unstored.converged;
  if (state.step % scene_.run.save_every == 0) {
    store_.writer.add({state, report, report.converged});
    report = Past::no_steps();
  }
  past_->unstored = std::move(report);
}

void LoopRecord::go_back(int step, std::unique_ptr<Past> past) {
  store_.writer.drop_after(step);
  if (past) past_ = std::move(past);
}

Store& LoopRecord::store(const State& last, int threads) {
  store_.outcome = past_->doubts.outcome(last);
  store_.outcome.solver_seconds = past_->seconds;
  store_.outcome.threads = threads;
  return store_;
}

}  // namespace lissom::python
