#pragma once

#include "lissom/adjoint/constants.hpp"
#include "lissom/sim/outputs.hpp"

namespace lissom {

inline bool is_zero(const Wrench& wrench) { return wrench.force == Vec3() && wrench.torque == Vec3(); }

/// A seed's read-outs as weights on the forces that a solve has, with the sensors taken apart.
struct ReadOutWeights {
  /// All zero.
  explicit ReadOutWeights(const Model& model);

  std::vector<Wrench> reactions;
  std::vector<double> outputs;
  OutputLayout layout;
  bool reads_anything = false;

  const Wrench& wrench_at(std::size_t first) const { return row_at<Wrench>(outputs, first); }

  /// Takes a seed. What depends on where things are, rather than on forces, goes to the slopes.
  void add(const Seed& seed, const StepReport& report, const Model& model, const Field& position,
           const Schedule& schedule, Field& by_position, Schedule& by_schedule, Constants& by_constants);
};

/// Calls `use(fixture, vertex, axes)` for each held vertex, with 1 on the axes that count to that fixture.
template <class Use>
void for_each_hold(const Model& model, const Loading& loading, Field free, const Use& use) {
  for (std::size_t i = 0; i < model.fixtures.size(); ++i) {
    if (!loading.fixtures[i].holds) continue;
    for (const Index vertex : model.fixtures[i].held()) {
      Vec3 axes;
      for (int axis = 0; axis < 3; ++axis) {
        if (model.fixtures[i].components[axis] && free[vertex][axis] == 0)
          axes[axis] = free[vertex][axis] = 1;
      }
      use(i, vertex, axes);
    }
  }
}

}  // namespace lissom
