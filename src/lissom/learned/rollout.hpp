// A simulation whose queries are made by the caller, for training and for judging a network.
#pragma once

#include "lissom/learned/learned.hpp"
#include "lissom/sim/simulation.hpp"

namespace lissom {

/// A step is `begin_step`, any queries, and `end_step`. All run on one thread.
class Rollout {
 public:
  /// The model must outlive it. Throws InputError unless it has a carrier and the options are dynamic.
  Rollout(const Model& model, SolverOptions options, State start);

  const State& state() const { return simulation_.state(); }

  /// Takes the corners' free axes from these, with the move to the positions filtered.
  void set_corners(const Field& position, const Field& velocity);

  void begin_step();
  StepReport end_step();

  /// Throws InputError outside a step.
  Learned& learned();
  /// Calls `work(learned())` on the rollout's thread.
  void within_step(const std::function<void(Learned&)>& work);

  Vec3 momentum() const;

 private:
  const Model& model_;
  ThreadPool pool_{1};
  Simulation simulation_;
  Learned* learned_ = nullptr;  // within a step
};

}  // namespace lissom
