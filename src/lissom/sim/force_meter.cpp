#include "lissom/sim/force_meter.hpp"

#include <numeric>

namespace lissom {

ForceMeter::ForceMeter(const Model& model)
    : outputs_(force_outputs_of(model)), mass_(std::reduce(model.mass.begin(), model.mass.end())) {}

ForceError ForceMeter::error_of(const State& state, const Vec3& gravity, const std::array<Forces, 3>& forces,
                                double fraction) const {
  const std::array<StepReport, 3> moments{{{forces[0]}, {forces[1]}, {forces[2]}}};
  ForceError most{.scale = mass_ * norm(gravity)};
  for (const Output& output : outputs_) {
    std::array<Vec3, 3> at;
    for (int i = 0; i < 3; ++i) {
      const Output::Values values = output.read(state, moments[i]);
      at[i] = {values[0], values[1], values[2]};
      most.scale = std::max(most.scale, norm(at[i]));
    }
    most.error = std::max(most.error, norm(error_of_mean(at, fraction)));
  }
  return most;
}

}  // namespace lissom
