#pragma once

#include "lissom/model/state.hpp"
#include "lissom/sim/report.hpp"

namespace lissom {

/// A model less its idle vertices: those of rigid bodies that neither contact, a fixture nor a load needs.
/// They only follow their rigid, so a run need not carry them through every iteration.
class LeanModel {
 public:
  /// The whole must outlive it.
  explicit LeanModel(const Model& whole);

  /// The one to simulate: the whole itself if no vertex is idle.
  const Model& model() const { return lean_ ? *lean_ : whole_; }

  /// From a state of `model()` to one of the whole, without accelerations. It lasts until the next call.
  const State& widened(const State& lean);
  void widen(StepReport& report) const;

 private:
  void renumber(Model& lean) const;
  void follow_rigids(Field& whole) const;

  const Model& whole_;
  std::optional<Model> lean_;
  std::vector<Index> kept_;               // the whole's vertex for each of the lean model's
  std::vector<std::vector<Index>> idle_;  // for each rigid
  State state_;
};

}  // namespace lissom
