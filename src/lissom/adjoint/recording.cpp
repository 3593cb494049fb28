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
  std::vector<LoadIncrement> increments;
  std::optional<State> static_end;
  double residual;
  Index worst_body;

  const State& end() const { return static_end ? *static_end : increments.back().reached; }
};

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
        found_(new Cotangents{model, options, steps, {}, zeroed(adjoint_.constants())}),
        motion_(no_motion()),
        before_(no_motion()),
        by_start_{.history = std::vector(first.history.size(), 0.0)} {}

  void reverse(int step, const State& start, const Taken& taken, const Seed& seed) {
    refuse_without_gradient(seed);
    add_field("positions", seed.position, motion_.position);
    add_field("velocities", seed.velocity, motion_.velocity);
    options_.is_static ? reverse_statics(step, start, taken, seed) : reverse_stages(step, start, taken, seed);
  }

  void warn(const std::string& kind, double time, const std::string& body, const std::string& message) {
    if (!is_lenient_) throw RunError(message);
    found_->warnings.push_back({kind, time, body, message});
  }

  std::shared_ptr<Cotangents> finish() {
    adjoint_.deposit(*found_);
    const DofMap& dofs = adjoint_.dofs();
    for (Field* derivatives : {&motion_.position, &motion_.velocity}) dofs.gather_embedded(*derivatives);
    found_->initial_position = std::move(motion_.position);
    found_->initial_velocity = std::move(motion_.velocity);
    std::ranges::reverse(found_->spans);
    for (Cotangents::Solve& solve : found_->solves) solve.span = found_->spans.size() - 1 - solve.span;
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

  MotionCotangents no_motion() const {
    const Field zeros(model_.rest.size());
    return {zeros, zeros, zeros};
  }

  void reverse_statics(int step, const State& start, const Taken& taken, const Seed& seed) {
    const std::vector<LoadIncrement>& increments = taken.increments;
    const Loading from = loading_of(model_, start, options_.dt),
                  to = loading_after(model_, start.time, start.travel, options_.dt);
    found_->spans.push_back({step, start.time, options_.dt});
    adjoint_.reverse_resets(to, increments.back().reached.position, motion_.position);
    const Seed none;
    for (std::size_t i = increments.size(); i-- > 0;) {
      const LoadIncrement& increment = increments[i];
      const State& first = i > 0 ? increments[i - 1].reached : start;
      reverse_solve(
          increment.fraction, i > 0 ? increments[i - 1].fraction : 0,
          {first, first, increment.reached, increment.reached.position, blend(from, to, increment.fraction),
           increment.integrator, i + 1 == increments.size() ? seed : none},
          increment.integrator.reverse_finish(motion_), taken);
    }
  }

  // A stage's share in the read-outs is that of its forces in the step's means, or else all or nothing.
  void add_share(const Seed& seed, double share, bool is_last, Seed& sum) const {
    sum.reactions.resize(std::max(sum.reactions.size(), seed.reactions.size()));
    sum.outputs.resize(std::max(sum.outputs.size(), seed.outputs.size()));
    for (std::size_t i = 0; i < seed.reactions.size(); ++i)
      sum.reactions[i] += {share * seed.reactions[i].force, share * seed.reactions[i].torque};
    for (const Output& output : outputs_) {
      if (!output.first || *output.first + output.width > seed.outputs.size()) continue;
      for (std::size_t i = *output.first; i < *output.first + output.width; ++i)
        sum.outputs[i] +=
            (output.over_substeps == OverSubsteps::mean ? share : double(is_last)) * seed.outputs[i];
    }
  }

  void reverse_stages(int step, const State& start, const Taken& taken, const Seed& seed) {
    const std::vector<LoadIncrement>& stages = taken.increments;
    for (std::size_t i = stages.size(); i-- > 0;) {
      const Integrator& stage = stages[i].integrator;
      const State &first = i > 0 ? stages[i - 1].reached : start, &end = stages[i].reached;
      const Field& solved = stages[i].solved.empty() ? end.position : stages[i].solved;
      const Loading loading =
          loading_within(model_, options_, taken.end().time, first.time, first.travel, stage.span);
      found_->spans.push_back({step, first.time, stage.span});
      Seed own = std::exchange(carried_, {});
      add_share(seed, stage.duration / options_.dt, i + 1 == stages.size(), own);
      if (stage.lead > 0) add_share(seed, stage.duration / options_.dt, false, carried_);
      const MotionCotangents by_origin = stage.reverse_finish(motion_);
      adjoint_.reverse_resets(loading, solved, motion_.position);
      reverse_solve(1, 0, {i > 1 ? stages[i - 2].reached : start, first, end, solved, loading, stage, own},
                    by_origin, taken);
    }
  }

  void reverse_solve(double fraction, double start_fraction, const StepAdjoint::Solve& solve,
                     const MotionCotangents& by_origin, const Taken& taken) {
    Cotangents::Solve place{found_->spans.size() - 1, fraction, start_fraction};
    const int before = found_->iterations;
    by_start_.position = std::move(motion_.position);
    const double error = adjoint_.reverse(solve, by_start_, place.schedule, *found_);
    motion_ = std::exchange(before_, no_motion());
    add_scaled(1, by_start_.position, motion_.position);
    solve.integrator.reverse_begin(by_origin, by_start_.target, motion_, before_);
    const double time = taken.end().time;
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
  std::shared_ptr<Cotangents> found_;
  // By the state that the pass has reached, by the one a stage before it, and by the first's forces.
  MotionCotangents motion_, before_;
  Seed carried_;
  StateCotangents by_start_;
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
  StepReport take(std::vector<Taken>& segment) {
    const State start = state();
    StepReport report = simulation_.step();
    const Simulation* taker = &simulation_;
    if (!report.converged) {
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
    Taken& taken = segment.emplace_back(Taken{taker->increments(), {}, report.residual, report.worst_body});
    if (options_.is_static) {
      taken.static_end.emplace(state()).accelerations.clear();
    } else {
      taken.increments.back().reached.time = state().time;
    }
    return report;
  }

  // The solver begins afresh, so the states repeat only to its tolerance.
  void replay(std::size_t index, std::vector<Taken>& segment, Reversal& reversal) {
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
  refuse_without_forces(model, options);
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
