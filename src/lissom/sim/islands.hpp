#pragma once

#include "lissom/math/disjoint_sets.hpp"
#include "lissom/sim/island.hpp"
#include "lissom/sim/peaks.hpp"

namespace lissom {

/// Steps a model as islands, side by side. `Simulation` says what the calls do.
///
/// Bodies share an island if the hulls of their expected moves are near. The moves that they then make are
/// tested in the same way, and islands that have come near are joined and take the step again.
class Islands {
 public:
  /// Whether the model has several assemblies, and no island's answer would depend on what else there is.
  static bool suit(const Model& model, const SolverOptions& options);

  /// The model must outlive them.
  Islands(const Model& model, const SolverOptions& options);

  const State& state() const { return state_; }
  void set_state(State state);
  void serialise_state(Archive& archive, bool is_old);
  void serialise_memory(Archive& archive);
  /// Drops all solvers, as after work that was broken off.
  void forget() { islands_.clear(); }

  StepReport step(const PeakFinder& peaks);

  void record_stages();
  std::vector<IslandRecord> records() const;

 private:
  bool knows(const FrictionState& friction_state) const;
  DisjointSets joined_by(bool all_islands) const;
  bool join_near(const Field& end, double straying, std::vector<double> reaches, DisjointSets& sets) const;
  std::vector<Island*> regroup(DisjointSets& sets);
  std::vector<Island*> foresee();
  void step_each(std::vector<Island*> some);
  StepReport finish();
  void find_peaks(const PeakFinder& peaks, StepReport& report) const;

  const Model& model_;
  SolverOptions options_;
  std::vector<Index> assemblies_;
  std::vector<double> reaches_;  // for each body, beyond its vertices
  std::optional<double> least_gap_;
  SurfaceNumbers numbers_;
  Index collider_points_ = 0;
  bool is_recorded_ = false;
  State state_;
  std::vector<std::unique_ptr<Island>> islands_;  // by their first bodies
};

}  // namespace lissom
