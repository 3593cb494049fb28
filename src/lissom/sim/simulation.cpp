#include "lissom/sim/simulation.hpp"

#include <utility>

#include "lissom/base/error.hpp"
#include "lissom/base/stopwatch.hpp"
#include "lissom/sim/islands.hpp"

namespace lissom {

Simulation::Simulation(const Model& model, const SolverOptions& options)
    : model_(model), options_(options), pool_(options.threads), peaks_(model, options.dt) {
  pool_.run([&] {
    if (Islands::suit(model, options)) {
      islands_ = std::make_unique<Islands>(model, options);
    } else {
      whole_ = std::make_unique<Stepper>(model, options);
    }
  });
}

Simulation::~Simulation() = default;

Stepper& Simulation::whole() {
  if (whole_) return *whole_;
  auto stepper = std::make_unique<Stepper>(model_, options_);
  stepper->set_state(islands_->state());
  islands_.reset();
  return *(whole_ = std::move(stepper));
}

const State& Simulation::state() const { return whole_ ? whole_->state() : islands_->state(); }

void Simulation::set_state(State state) {
  whole_ ? whole_->set_state(std::move(state)) : islands_->set_state(std::move(state));
}

void Simulation::serialise_state(Archive& archive, bool is_old) {
  whole_ ? whole_->serialise_state(archive, is_old) : islands_->serialise_state(archive, is_old);
}

// Work that was broken off, or ran out of memory, may have left a solver half way through anything.
void Simulation::use_solver(const std::function<void()>& work) {
  pool_.run([&] {
    if (is_torn_ && whole_) whole_ = whole_->renewed();
    if (is_torn_ && islands_) islands_->forget();
    is_torn_ = true;
    try {
      work();
    } catch (const DeviceError&) {
      throw;
    } catch (const RunError&) {
      is_torn_ = islands_ != nullptr;  // some of them are a step ahead
      throw;
    }
    is_torn_ = false;
  });
}

void Simulation::serialise_memory(Archive& archive) {
  use_solver([&] { whole_ ? whole_->serialise_memory(archive) : islands_->serialise_memory(archive); });
}

void Simulation::record_stages() { whole_ ? whole_->record_stages() : islands_->record_stages(); }

StepReport Simulation::step() {
  StepReport report;
  const double seconds = seconds_of([&] {
    use_solver([&] { report = whole_ ? whole_->step() : islands_->step(peaks_); });
    peaks_.finish(state(), report);
  });
  report.seconds = seconds;
  return report;
}

void Simulation::begin_step(const std::function<void(Minimiser&, Iterate&)>& take_over) {
  use_solver([&] { whole().begin_step(take_over); });
}

StepReport Simulation::end_step(const Progress& progress) {
  StepReport report;
  use_solver([&] { report = whole().end_step(progress); });
  peaks_.finish(state(), report);
  return report;
}

StepRecord Simulation::record(const StepReport& report) const {
  StepRecord record;
  if (whole_) {
    record.whole = {whole_->increments(), report.residual, report.worst_body};
  } else {
    record.islands = islands_->records();
    if (!model_.sensors.empty()) record.sensed = report.outputs;
  }
  if (record.islands.size() == 1) record.whole = std::move(std::exchange(record.islands, {})[0].solves);
  if (options_.is_static || !record.islands.empty()) {
    record.own_end.emplace(state()).accelerations.resize(options_.is_static ? 0 : 1);
  } else {
    record.whole.increments.back().reached.time = state().time;
  }
  return record;
}

int Simulation::threads() const { return pool_.size(); }

}  // namespace lissom
