// What the network is told of the body within each cell.
#pragma once

#include "lissom/learned/features.hpp"
#include "lissom/model/model.hpp"

namespace lissom {

/// The cell at a place of the grid, or -1.
Index cell_at(const Carrier& carrier, const Carrier::Place& place);

/// For each cell, about the fraction of it that the tets take up; 1 where the cells have the energy in their
/// place.
std::vector<double> fills_of(const Model& model, const Carrier& carrier);

/// Appends the largest triangles of the surface that cross each cell, which are numbered from `first_cell`.
void add_triangle_tokens(const Model& model, const Carrier& carrier, Index first_cell, Tokens& tokens);

}  // namespace lissom
