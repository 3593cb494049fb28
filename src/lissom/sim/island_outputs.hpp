#pragma once

#include "lissom/model/submodel.hpp"
#include "lissom/sim/outputs.hpp"

namespace lissom {

/// Calls `use(begin, end, place)` for each run of a part's outputs that adds to the whole's from `place` on.
void for_each_output_run(const Submodel& part, const auto& use) {
  const OutputLayout from(part.model), to(part.whole);
  for (std::size_t i = 0; i < part.batches.size(); ++i) {
    const std::size_t end =
        i + 1 < part.batches.size() ? part.model.batches[i + 1].first_output : from.collider(0);
    use(part.model.batches[i].first_output, end, part.whole.batches[part.batches[i]].first_output);
  }
  use(from.collider(0), from.rigid(0), to.collider(0));
  for (std::size_t i = 0; i < part.rigids.size(); ++i)
    use(from.rigid(i), from.rigid(i + 1), to.rigid(part.rigids[i]));
}

}  // namespace lissom
