#pragma once

#include "lissom/model/submodel.hpp"
#include "lissom/sim/step_record.hpp"
#include "lissom/sim/stepper.hpp"

namespace lissom {

/// How the friction states of a whole model number its surface.
struct SurfaceNumbers {
  std::vector<Index> vertex_of;  ///< for each of the bodies' points; the colliders' come next
  Index pieces = 0;              ///< the objects before the colliders
};

/// Bodies that may touch each other and no others, with a solver of their own.
class Island {
 public:
  /// The bodies are whole assemblies, ascending. Hard meshes are met as finely as `least_gap` asks.
  Island(const Model& whole, const SolverOptions& options, std::vector<Index> bodies,
         std::optional<double> least_gap);

  const Submodel& part() const { return part_; }
  Stepper& stepper() { return stepper_; }

  /// Steps from its share of the whole's state, with these of its friction states and its courses.
  void step(const State& start, std::span<const FrictionState> friction_states,
            std::span<const Course* const> courses, const SurfaceNumbers& numbers);
  const StepReport& report() const { return report_; }
  IslandRecord record(const SurfaceNumbers& numbers);

  /// Each writes its share of that step's result. The whole's friction states are left out of order.
  void put_position(Field& position) const;
  void put_state(const SurfaceNumbers& numbers, State& state);
  void add_report(StepReport& report) const;
  /// Replaces its last sample in a sum of the whole's forces by this one.
  void turn_to_sample(std::size_t sample, Forces& sum) const;

  int spent = 0;  ///< iterations since it was set up

 private:
  FrictionState in_whole(FrictionState own, const SurfaceNumbers& numbers);

  Submodel part_;
  Stepper stepper_;
  StepReport report_;
  std::vector<FrictionState> first_friction_states_;  // of the last step
};

}  // namespace lissom
