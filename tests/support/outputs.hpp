#pragma once

#include "lissom/sim/outputs.hpp"

namespace lissom::testing {

/// One that the report alone gives. A number stands in x.
inline Vec3 output_named(const Model& model, const StepReport& report, std::string_view name) {
  const std::vector<Output> outputs = outputs_of(model);
  const Output::Values values =
      outputs.at(std::ranges::find(outputs, name, &Output::name) - outputs.begin()).read({}, report);
  return {values[0], values[1], values[2]};
}

/// Empty if the report has none.
inline Field limiter_forces_in(const StepReport& report) {
  const auto found = report.fields.find(limiter_force.name);
  Field forces(found == report.fields.end() ? 0 : found->second.size() / 3);
  for (std::size_t i = 0; i < forces.size(); ++i) forces[i] = row_at<Vec3>(found->second, 3 * i);
  return forces;
}

}  // namespace lissom::testing
