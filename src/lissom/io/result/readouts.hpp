// The numbers that every format stores for each frame: a step's health, and the model's outputs.
#pragma once

#include <set>

#include "lissom/base/archive.hpp"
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

/// Those of a run. The first is always the time. Two bodies get theirs when they first touch.
class Readouts {
 public:
  /// The scene must outlive them.
  explicit Readouts(const Scene& scene);

  const std::vector<Readout>& all() const { return all_; }
  std::size_t row_width() const { return all_.back().column + all_.back().width; }

  /// The values of all, one after another, once those of the frame's new contacts have joined.
  std::vector<double> row(const Frame& frame);

  /// Forgets the pairs of bodies whose read-outs lie beyond a row of this width.
  void keep_columns(std::size_t width);

  void serialise(Archive& archive);

 private:
  void add_pair(Index first, Index second);

  const Model& model_;
  bool has_peaks_;
  std::vector<Readout> all_;
  std::set<std::pair<Index, Index>> touched_;   ///< the pairs of bodies that have read-outs
  std::vector<std::pair<Index, Index>> pairs_;  ///< the same, in the order of their read-outs
  std::vector<std::size_t> firsts_;             ///< for each of those, where its own begin in `all_`
};

}  // namespace lissom
