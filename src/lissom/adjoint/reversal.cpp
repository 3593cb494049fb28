#include "lissom/adjoint/reversal.hpp"

#include <fmt/format.h>

#include <utility>

namespace lissom {
namespace {

void add_field(std::string_view name, const Field& seed, Field& sum) {
  if (seed.empty()) return;
  if (seed.size() != sum.size())
    throw InputError(
        fmt::format("a seed has {} {}, but the model has {} vertices", seed.size(), name, sum.size()));
  add_scaled(1, seed, sum);
}

}  // namespace

Reversal::Reversal(const Model& model, const SolverOptions& options, int steps, bool is_lenient)
    : by_state{.history = std::vector(model.counts.history, 0.0)},
      model_(model),
      options_(options),
      is_lenient_(is_lenient),
      adjoint_(model, options),
      found_(new Cotangents{model, options, steps, {}, zeroed(adjoint_.constants())}) {
  motion = before_ = no_motion();
}

void Reversal::sow(const Seed& seed) {
  for (const Output& output : outputs_) {
    if (output.add_to_seed || !output.first || *output.first + output.width > seed.outputs.size()) continue;
    if (std::ranges::count(std::span(seed.outputs).subspan(*output.first, output.width), 0.0) <
        std::ptrdiff_t(output.width))
      throw InputError(fmt::format("'{}' has no gradient; leave its seed zero", output.name));
  }
  add_field("positions", seed.position, motion.position);
  add_field("velocities", seed.velocity, motion.velocity);
}

void Reversal::reverse(int step, const State& start, double end_time, const Solves& solves,
                       const Seed& seed) {
  end_time_ = end_time;
  options_.is_static ? reverse_statics(step, start, solves, seed) : reverse_stages(step, start, solves, seed);
}

std::shared_ptr<Cotangents> Reversal::finish() {
  adjoint_.deposit(*found_);
  return found_;
}

void Reversal::warn(const std::string& kind, double time, const std::string& body,
                    const std::string& message) {
  if (!is_lenient_) throw RunError(message);
  found_->warnings.push_back({kind, time, body, message});
}

MotionCotangents Reversal::no_motion() const {
  const Field zeros(model_.rest.size());
  return {zeros, zeros, zeros};
}

void Reversal::reverse_statics(int step, const State& start, const Solves& solves, const Seed& seed) {
  const std::vector<LoadIncrement>& increments = solves.increments;
  const Loading from = loading_of(model_, start, options_.dt),
                to = loading_after(model_, start.time, start.travel, options_.dt);
  found_->spans.push_back({step, start.time, options_.dt});
  adjoint_.reverse_resets(to, increments.back().reached.position, motion.position);
  const Seed none;
  for (std::size_t i = increments.size(); i-- > 0;) {
    const LoadIncrement& increment = increments[i];
    const State& first = i > 0 ? increments[i - 1].reached : start;
    reverse_solve(
        increment.shares, i > 0 ? increments[i - 1].shares.timed : 0,
        {first, first, increment.reached, increment.reached.position, blend(from, to, increment.shares),
         increment.integrator, i + 1 == increments.size() ? seed : none},
        increment.integrator.reverse_finish(motion), solves);
  }
}

// A stage's share in the read-outs is that of its forces in the step's means, or else all or nothing.
void Reversal::add_share(const Seed& seed, double share, bool is_last, Seed& sum) const {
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

void Reversal::reverse_stages(int step, const State& start, const Solves& solves, const Seed& seed) {
  const std::vector<LoadIncrement>& stages = solves.increments;
  for (std::size_t i = stages.size(); i-- > 0;) {
    const Integrator& stage = stages[i].integrator;
    const State &first = i > 0 ? stages[i - 1].reached : start, &end = stages[i].reached;
    const Field& solved = stages[i].solved.empty() ? end.position : stages[i].solved;
    const Loading loading = loading_within(model_, options_, end_time_, first.time, first.travel, stage.span);
    found_->spans.push_back({step, first.time, stage.span});
    Seed own = std::exchange(carried_, {});
    add_share(seed, stage.duration / options_.dt, i + 1 == stages.size(), own);
    if (stage.lead > 0) add_share(seed, stage.duration / options_.dt, false, carried_);
    const MotionCotangents by_origin = stage.reverse_finish(motion);
    adjoint_.reverse_resets(loading, solved, motion.position);
    reverse_solve({}, 0, {i > 1 ? stages[i - 2].reached : start, first, end, solved, loading, stage, own},
                  by_origin, solves);
  }
}

void Reversal::reverse_solve(LoadShares shares, double start_fraction, const StepAdjoint::Solve& solve,
                             const MotionCotangents& by_origin, const Solves& solves) {
  Cotangents::Solve place{found_->spans.size() - 1, shares, start_fraction};
  const int before = found_->iterations;
  by_state.position = std::move(motion.position);
  const double error = adjoint_.reverse(solve, by_state, place.schedule, *found_);
  motion = std::exchange(before_, no_motion());
  add_scaled(1, by_state.position, motion.position);
  solve.integrator.reverse_begin(by_origin, by_state.target, motion, before_);
  const double time = end_time_;
  found_->solves.push_back(std::move(place));
  if ((found_->iterations > before || !std::isfinite(error)) &&
      solves.residual > std::max(options_.tolerance, SolverOptions().tolerance)) {
    warn("unconverged", time, model_.bodies[solves.worst_body].name,
         fmt::format("the step to t = {:g} did not converge (residual {:.2g}), so its gradient is that of no "
                     "balance; lower dt, raise the tolerance, or accept unconverged steps",
                     time, solves.residual));
  }
  if (!std::isfinite(error)) {
    throw RunError(
        fmt::format("the gradient is not finite in the step to t = {:g}; check that the seeds are, that the "
                    "step converged, and that something holds each body of a static scene",
                    time));
  }
  if (error > 1) {
    warn("unconverged", time, "",
         fmt::format(
             "the adjoint of the step to t = {:g} is {:.2g} times its tolerance off, as near a snap or a "
             "buckle; lower dt, or accept unconverged steps",
             time, error));
  }
}

}  // namespace lissom
