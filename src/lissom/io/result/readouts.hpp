// The numbers that every format stores for each frame: a step's health, and the model's outputs.
#pragma once

#include "lissom/io/result/array.hpp"
#include "lissom/model/scene.hpp"
#include "lissom/model/state.hpp"
#include "lissom/sim/report.hpp"

namespace lissom {

struct Frame {
  const State& state;
  const StepReport& report;  ///< of the step that made the state
  bool converged;            ///< whether every step since the last frame did
};

struct Readout {
  using Values = std::array<double, 4>;

  std::string name;  ///< starts with a word of ours, so that no spreadsheet takes it for a formula
  Scalar type = Scalar::float64;
  std::size_t width = 1;                     ///< 1 for a number, 3 for a vector, 4 for a quaternion
  std::function<Values(const Frame&)> read;  ///< the first `width` count
  bool is_timing = false;                    ///< differs between two runs of a scene
  std::size_t column = 0;                    ///< where it starts in a row of all read-outs
};

/// The first is always the time. The scene must outlive them.
std::vector<Readout> readouts_of(const Scene& scene);

/// Appends the read-outs of the contact between two bodies, `first` being the earlier in the scene.
void add_body_contact(const Model& model, Index first, Index second, std::vector<Readout>& readouts);

/// The values of all read-outs, one after another.
std::vector<double> readout_row(std::span<const Readout> readouts, const Frame& frame);

}  // namespace lissom
