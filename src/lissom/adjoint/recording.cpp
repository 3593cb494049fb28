#include "lissom/adjoint/recording.hpp"

#include <fmt/format.h>

#include "lissom/adjoint/step_adjoint.hpp"
#include "lissom/base/memory.hpp"
#include "lissom/sim/simulation.hpp"
#include "lissom/solve/minimiser.hpp"

namespace lissom {
namespace {

// A step that was taken.
struct Taken {
  State end;  // without accelerations
  std::vector<LoadIncrement> increments;
  double residual;
  Index worst_body;
};

void refuse_projections(const Model& model) {
  for (const Body& body : model.bodies) {
    if (!body.film.limiter || body.film.limiter->kind != Limiter::Kind::projection) continue;
    throw InputError(
        fmt::format("body '{}' has limiter: projection, whose moves are no forces and have no gradient; use "
                    "limiter: stress, or none",
                    body.name));
  }
}

void add_field(std::string_view name, const Field& seed, Field& sum) {
  if (seed.empty()) return;
  if (seed.size() != sum.size())
    throw InputError(
        fmt::format("a seed has {} {}, but the model has {} vertices", seed.size(), name, sum.size()));
  add_scaled(1, seed, sum);
}

double distance(const Field& from, Field to) {
  add_scaled(-1, from, to);
  return std::sqrt(dot_product(to, to));
}

// One backward pass.
class Reversal {
 public:
  Reversal(const Model& model, const SolverOptions& options, const State& first, int steps, bool is_lenient)
      : model_(model),
        options_(options),
        is_lenient_(is_lenient),
        adjoint_(model, options),
        loadings_(loadings_of(model, first, options.dt, steps)),
        found_(new Cotangents{model, options.dt, steps, {}, zeroed(adjoint_.constants())}),
        derivatives_{
            Field(model.rest.size()), Field(model.rest.size()), {}, std::vector(first.history.size(), 0.0)} {}

  void reverse(int step, const State& start, const Taken& taken, const Seed& seed) {
    refuse_without_gradient(seed);
    add_field("positions", seed.position, derivatives_.position);
    add_field("velocities", seed.velocity, derivatives_.velocity);
    const Field& solved =
        taken.increments.empty() ? taken.end.position : taken.increments.back().reached.position;
    if (options_.is_static) {
      adjoint_.reverse_resets(loadings_[step], solved, derivatives_.position);
      return reverse_statics(step, start, taken, seed);
    }
    const Integrator integrator = Integrator::euler(options_.dt);
    const Field by_velocity = derivatives_.velocity;
    add_scaled(integrator.rate, by_velocity, derivatives_.position);
    adjoint_.reverse_resets(loadings_[step], solved, derivatives_.position);
    reverse_solve({step, 1, 0}, {start, taken.end, solved, loadings_[step], integrator, seed}, taken);
    add_scaled(-integrator.rate, by_velocity, derivatives_.position);
  }

  void warn(const std::string& kind, double time, const std::string& body, const std::string& message) {
    if (!is_lenient_) throw RunError(message);
    found_->warnings.push_back({kind, time, body, message});
  }

  std::shared_ptr<Cotangents> finish() {
    adjoint_.deposit(*found_);
    const DofMap& dofs = adjoint_.dofs();
    for (Field* derivatives : {&derivatives_.position, &derivatives_.velocity})
      dofs.gather_embedded(*derivatives);
    found_->initial_position = std::move(derivatives_.position);
    found_->initial_velocity = std::move(derivatives_.velocity);
    return found_;
  }

 private:
  void refuse_without_gradient(const Seed& seed) const {
    for (const Output& output : outputs_) {
      if (output.add_to_seed || !output.first || *output.first + output.width > seed.outputs.size()) continue;
      if (std::ranges::count(std::span(seed.outputs).subspan(*output.first, output.width), 0.0) <
          std::ptrdiff_t(output.width))
        throw InputError(fmt::format("'{}' has no gradient; leave its seed zero", output.name));
    }
  }

  void reverse_statics(int step, const State& start, const Taken& taken, const Seed& seed) {
    const std::vector<LoadIncrement>& increments = taken.increments;
    const Seed none;
    for (std::size_t i = increments.size(); i-- > 0;) {
      const LoadIncrement& increment = increments[i];
      const Loading loading = blend(loadings_[step - 1], loadings_[step], increment.fraction);
      reverse_solve({step, increment.fraction, i > 0 ? increments[i - 1].fraction : 0},
                    {i > 0 ? increments[i - 1].reached : start, increment.reached, increment.reached.position,
                     loading, increment.integrator, i + 1 == increments.size() ? seed : none},
                    taken);
    }
  }

  void reverse_solve(Cotangents::Solve place, const StepAdjoint::Solve& solve, const Taken& taken) {
    const int before = found_->iterations;
    const double error = adjoint_.reverse(solve, derivatives_, place.schedule, *found_);
    const double time = taken.end.time;
    if (!std::isfinite(error)) {
      throw RunError(
          fmt::format("the gradient is not finite in the step to t = {:g}; check that the seeds are, and "
                      "that something holds "
                      "each body of a static scene",
                      time));
    }
    found_->solves.push_back(std::move(place));
    if (found_->iterations > before && taken.residual > options_.tolerance) {
      warn("unconverged", time, model_.bodies[taken.worst_body].name,
           fmt::format(
               "the step to t = {:g} did not converge (residual {:.2g}), so its gradient is that of no "
               "balance; lower dt, raise the tolerance, or accept unconverged steps",
               time, taken.residual));
    }
    if (error > 1) {
      warn("unconverged", time, "",
           fmt::format(
               "the adjoint of the step to t = {:g} is {:.2g} times its tolerance off, as near a snap or a "
               "buckle; lower dt, or accept unconverged steps",
               time, error));
    }
  }

  const Model& model_;
  const SolverOptions& options_;
  bool is_lenient_;
  std::vector<Output> outputs_ = outputs_of(model_);
  StepAdjoint adjoint_;
  std::vector<Loading> loadings_;
  std::shared_ptr<Cotangents> found_;
  StateCotangents derivatives_;
};

}  // namespace

class Recording::Recorder {
 public:
  Recorder(const Model& model, const SolverOptions& options, int steps, Storage storage,
           std::optional<State> start)
      : model_(model),
        options_(options),
        spacing_(storage == Storage::states ? std::numeric_limits<int>::max()
                                            : std::max(1, int(std::sqrt(3.0 * steps)))),
        given_start_(std::move(start)),
        simulation_(model, options) {
    simulation_.keep_steps_whole();
    if (given_start_) simulation_.set_state(*given_start_);
    checkpoints_.push_back(simulation_.state());
  }

  const State& state() const { return simulation_.state(); }

  StepReport step() {
    if (Index(segment_.size()) == spacing_) {
      checkpoints_.push_back(state());
      segment_.clear();
    }
    StepReport report = take(checkpoints_.back(), segment_);
    ++steps_;
    return report;
  }

  Sensitivity backward(const SeedSource& seeds, bool is_lenient) {
    const ThreadPool pool(options_.threads);
    std::optional<Reversal> reversal;
    pool.run([&] { reversal.emplace(model_, options_, checkpoints_[0], steps_, is_lenient); });
    std::vector<Taken> replayed;
    int step = steps_;
    for (std::size_t i = checkpoints_.size(); i-- > 0;) {
      const bool is_kept = i + 1 == checkpoints_.size();
      if (!is_kept) replay(i, replayed, *reversal);
      const std::vector<Taken>& segment = is_kept ? segment_ : replayed;
      for (std::size_t k = segment.size(); k-- > 0; --step) {
        Seed seed;
        seeds(step, seed);
        pool.run(
            [&] { reversal->reverse(step, k > 0 ? segment[k - 1].end : checkpoints_[i], segment[k], seed); });
      }
    }
    const std::shared_ptr<Cotangents> found = reversal->finish();
    found->given_start = given_start_;
    return Sensitivity(found);
  }

 private:
  // Appends to a segment that began at `first`.
  StepReport take(const State& first, std::vector<Taken>& segment) {
    StepReport report = simulation_.step();
    const Simulation* taker = &simulation_;
    if (!report.converged) {
      if (!polisher_) {
        SolverOptions other = options_;
        other.method = options_.method == Method::automatic ? Method::newton : Method::automatic;
        other.max_iterations = 0;
        polisher_.emplace(model_, other).keep_steps_whole();
      }
      polisher_->set_state(segment.empty() ? first : segment.back().end);
      if (StepReport polished = polisher_->step(); polished.residual < report.residual) {
        polished.seconds += report.seconds;
        report = std::move(polished);
        simulation_.set_state(polisher_->state());
        taker = &*polisher_;
      }
    }
    const State& end = state();
    segment.push_back(
        {{end.position, end.velocity, {}, end.travel, end.friction_states, end.history, end.time, end.step},
         taker->increments(),
         report.residual,
         report.worst_body});
    return report;
  }

  // The solver begins afresh, so the states repeat only to its tolerance.
  void replay(std::size_t index, std::vector<Taken>& segment, Reversal& reversal) {
    const State &first = checkpoints_[index], &last = checkpoints_[index + 1], present = state();
    segment.clear();
    simulation_.set_state(first);
    try {
      while (Index(segment.size()) < spacing_) take(first, segment);
    } catch (...) {
      simulation_.set_state(present);
      throw;
    }
    simulation_.set_state(present);
    const double miss = distance(last.position, segment.back().end.position);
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
  int spacing_;  // a checkpoint holds about three times what a step does
  std::optional<State> given_start_;
  Simulation simulation_;
  std::optional<Simulation> polisher_;
  std::vector<State> checkpoints_;
  std::vector<Taken> segment_;  // since the last of those
  int steps_ = 0;
};

Recording::Recording(const Model& model, const SolverOptions& options, int steps, Storage storage,
                     std::optional<State> start) {
  refuse_projections(model);
  if (storage == Storage::states) {
    demand_memory(2.0 * sizeof(Vec3) * double(model.rest.size()) * steps,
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
