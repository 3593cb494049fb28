#include "lissom/adjoint/recording.hpp"

#include <fmt/format.h>

#include "lissom/adjoint/island_reversal.hpp"
#include "lissom/base/memory.hpp"
#include "lissom/sim/simulation.hpp"
#include "lissom/solve/minimiser.hpp"

namespace lissom {
namespace {

void refuse_without_forces(const Model& model, const SolverOptions& options) {
  for (const Body& body : model.bodies) {
    if (body.restitution > 0 && !options.is_static) {
      throw InputError(
          fmt::format("body '{}' has a restitution, whose rebounds have no gradient; leave it out, or make "
                      "the body a solid",
                      body.name));
    }
    if (!body.film.limiter || body.film.limiter->kind != Limiter::Kind::projection) continue;
    throw InputError(
        fmt::format("body '{}' has limiter: projection, whose moves are no forces and have no gradient; use "
                    "limiter: stress, or none",
                    body.name));
  }
}

// A contact's stiffness follows how near it is to slipping or to lifting, which its force hardly shows.
SolverOptions tightened(SolverOptions options) {
  if (!options.is_fixed_work()) options.tolerance = std::min(options.tolerance, 1e-5);
  return options;
}

double distance(const Field& from, Field to) {
  add_scaled(-1, from, to);
  return std::sqrt(dot_product(to, to));
}

}  // namespace

class Recording::Recorder {
 public:
  Recorder(const Model& model, const SolverOptions& options, int steps, Storage storage,
           std::optional<State> start)
      : model_(model),
        options_(tightened(options)),
        tolerance_(options.tolerance),
        spacing_(storage == Storage::states ? std::numeric_limits<int>::max()
                                            : std::max(1, int(std::sqrt(3.0 * steps)))),
        given_start_(std::move(start)),
        simulation_(model, options_) {
    simulation_.record_stages();
    if (given_start_) simulation_.set_state(*given_start_);
    checkpoints_.push_back(simulation_.state());
  }

  const State& state() const { return simulation_.state(); }

  StepReport step() {
    if (Index(segment_.size()) == spacing_) {
      checkpoints_.push_back(state());
      segment_.clear();
    }
    StepReport report = take(segment_);
    ++steps_;
    return report;
  }

  Sensitivity backward(const SeedSource& seeds, bool is_lenient) {
    const ThreadPool pool(options_.threads);
    std::optional<IslandReversal> reversal;
    pool.run([&] { reversal.emplace(model_, options_, checkpoints_[0], steps_, is_lenient); });
    std::vector<StepRecord> replayed;
    int step = steps_;
    for (std::size_t i = checkpoints_.size(); i-- > 0;) {
      const bool is_kept = i + 1 == checkpoints_.size();
      if (!is_kept) replay(i, replayed, *reversal);
      const std::vector<StepRecord>& segment = is_kept ? segment_ : replayed;
      for (std::size_t k = segment.size(); k-- > 0; --step) {
        Seed seed;
        seeds(step, seed);
        pool.run([&] {
          reversal->reverse(step, k > 0 ? segment[k - 1].end() : checkpoints_[i], segment[k], seed);
        });
      }
    }
    const std::shared_ptr<Cotangents> found = reversal->finish();
    found->given_start = given_start_;
    return Sensitivity(found);
  }

 private:
  StepReport take(std::vector<StepRecord>& segment) {
    const State start = state();
    StepReport report = simulation_.step();
    const Simulation* taker = &simulation_;
    if (!report.converged && !(report.residual <= SolverOptions().tolerance)) {
      if (!polisher_) {
        SolverOptions other = options_;
        other.method = options_.method == Method::automatic ? Method::newton : Method::automatic;
        other.max_iterations = 0;
        polisher_.emplace(model_, other).record_stages();
      }
      polisher_->set_state(start);
      if (StepReport polished = polisher_->step(); polished.residual < report.residual) {
        polished.seconds += report.seconds;
        report = std::move(polished);
        simulation_.set_state(polisher_->state());
        taker = &*polisher_;
      }
    }
    report.converged = report.converged || report.residual <= tolerance_;
    segment.push_back(taker->record(report));
    return report;
  }

  // The solver begins afresh, so the states repeat only to its tolerance.
  void replay(std::size_t index, std::vector<StepRecord>& segment, IslandReversal& reversal) {
    const State &first = checkpoints_[index], &last = checkpoints_[index + 1], present = state();
    segment.clear();
    simulation_.set_state(first);
    try {
      while (Index(segment.size()) < spacing_) take(segment);
    } catch (...) {
      simulation_.set_state(present);
      throw;
    }
    simulation_.set_state(present);
    const double miss = distance(last.position, segment.back().end().position);
    const double motion =
        std::max(distance(last.position, first.position), distance(last.position, model_.rest));
    if (miss <= std::max(0.01, 100 * options_.tolerance) * motion) return;
    reversal.warn(
        "unrepeatable", last.time, "",
        fmt::format("simulated again from a checkpoint, the run is {:.2g} of its motion off at t = {:g}; so "
                    "sensitive a run needs all states kept, or a finer tolerance",
                    miss / motion, last.time));
  }

  const Model& model_;
  SolverOptions options_;
  double tolerance_;  // that was asked for
  int spacing_;       // a checkpoint holds about three times what an Euler step does
  std::optional<State> given_start_;
  Simulation simulation_;
  std::optional<Simulation> polisher_;
  std::vector<State> checkpoints_;
  std::vector<StepRecord> segment_;  // since the last of those
  int steps_ = 0;
};

Recording::Recording(const Model& model, const SolverOptions& options, int steps, Storage storage,
                     std::optional<State> start) {
  refuse_without_forces(model, options);
  if (storage == Storage::states) {
    // Substeps add to that. A step of second order has two stages, each with its accelerations.
    const double fields = options.is_static || options.integrator == Integration::euler ? 2 : 6;
    demand_memory(fields * sizeof(Vec3) * double(model.rest.size()) * steps,
                  "keeping every state for the gradient", "keep checkpoints instead");
  }
  recorder_ = std::make_unique<Recorder>(model, options, steps, storage, std::move(start));
}

Recording::~Recording() = default;

const State& Recording::state() const { return recorder_->state(); }

StepReport Recording::step() { return recorder_->step(); }

Sensitivity Recording::backward(const SeedSource& seeds, bool accepts_unconverged) {
  return recorder_->backward(seeds, accepts_unconverged);
}

}  // namespace lissom
