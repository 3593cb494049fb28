#pragma once

#include "lissom/io/result/contact_maps.hpp"
#include "lissom/run/touch/pad.hpp"
#include "python/module.hpp"

namespace lissom::python {

/// The pads of a simulation, and what they felt in its last step.
class Pads {
 public:
  /// Each layout is a `touch.Layout`. The model must outlive them.
  Pads(const Model& model, const nb::list& layouts);

  /// These two need no GIL.
  void begin_step(const State& state);
  void end_step(const Frame& frame, double dt);

  /// Hands over a tuple of arrays for each pad.
  nb::list take();

 private:
  struct One {
    Pad pad;
    Pose start;
    PadTouch touch;
    std::vector<std::array<double, 4>> at_vertices;
  };

  ContactMaps maps_;
  std::vector<One> all_;
};

/// The pair loads at the end of each island's last stage, which the next step's mean begins with.
void serialise_pair_loads(Archive& archive, const Model& model, State& state);

}  // namespace lissom::python
