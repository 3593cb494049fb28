// How a mass or a force is spread over vertices.
#pragma once

#include "lissom/model/model.hpp"

namespace lissom {

/// Sets the shares of a load whose vertices ascend and whose mass is set. They go by the first of these that
/// the vertices cover, with none left over: boundary faces, tets, faces within, edges. Failing that they go
/// by such boundary faces as there are, or else evenly.
void spread_over_cells(const Model& model, PointLoad& load);

/// Likewise for all vertices of a soft body, in proportion to its mass.
void spread_by_mass(const Model& model, const Body& body, PointLoad& load);

/// Takes a loss's derivatives by a load's shares on to the rest positions of its cells.
void add_through_shares(const Model& model, const PointLoad& load, std::span<const double> by_shares,
                        Field& by_rest);

}  // namespace lissom
