#pragma once

#include <map>

#include "lissom/model/scene.hpp"
#include "lissom/model/state.hpp"
#include "lissom/sim/report.hpp"

namespace lissom {

class Archive;

/// Watches the steps of a run and words its warnings: one of each kind, or one a body, however long the run.
class Health {
 public:
  /// The scene must outlive the object.
  explicit Health(const Scene& scene) : scene_(scene) {}

  /// Returns the warnings whose cause first shows in this step.
  std::vector<Warning> observe(const State& state, const StepReport& report);

  /// All that `observe` has returned, worded anew with the counts of the whole run.
  std::vector<Warning> warnings() const;

  int unconverged_steps() const { return shortfall_.steps; }

  /// Its part of a checkpoint. That of version 2 `is_old`.
  void serialise(Archive& archive, bool is_old);

 private:
  struct Shortfall {
    int steps = 0, first_step = 0;
    double first_time = 0, worst_residual = 0;
    Index worst_body = 0;
  };
  struct Budget {
    double loss = 0, largest_energy = 0;  ///< the second is kinetic
    double first_time = 0;                ///< of the warning; zero before it
  };
  struct Inversion {
    Warning first;
    int steps = 0;
    std::size_t most_tets = 0;
  };
  struct Yield {
    Warning first;
    int steps = 0;
    double worst_stress = 0;
    std::string worst_place;  ///< and its time, in words
  };

  void observe_yield(const State& state, const Overload& overload, std::vector<Warning>& fresh);
  void observe_inversion(const State& state, std::span<const Index> inverted, std::vector<Warning>& fresh);
  Warning over_budget() const;
  Warning unconverged(const std::string& which_steps, std::string_view residual_is) const;

  const Scene& scene_;
  int steps_ = 0;
  Shortfall shortfall_;
  Budget budget_;
  int cut_steps_ = 0;
  Warning first_cut_;
  std::map<Index, Warning> once_;  ///< by body: an unstable balance, or in dynamics a shock; at -1, `barrier`
  std::map<Index, Warning> strains_;             ///< by rigid
  std::map<Index, Warning> overstretches_;       ///< by body
  std::map<Index, Yield> yields_;                ///< by body
  std::map<std::size_t, Inversion> inversions_;  ///< by body
};

}  // namespace lissom
