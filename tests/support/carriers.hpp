// Small carried bodies.
#pragma once

#include "lissom/model/carrier_grid.hpp"
#include "support/models.hpp"

namespace lissom::testing {

/// A rough block on a turned grid, so that no vertex lies on a face and many corners are light.
inline Model carried_block(const std::array<Index, 3>& cells, const Carrier::Place& grid,
                           const CarrierOptions& options = {},
                           const std::vector<Material>& materials = {material(Law::neo_hookean)}) {
  Model model = solid(rough_block(cells), materials);
  add_carrier(model, 0, {rotation(normalized({1, 2, 3}), 0.3), grid}, options);
  return model;
}

/// The corners shaken, and the vertices carried.
inline Field shaken_corners(const Model& model, double reach, unsigned seed = 1) {
  Field position = Random(seed).shaken(model.rest, reach);
  for (const Carrier& carrier : model.carriers) carrier.carry(position);
  return position;
}

}  // namespace lissom::testing
