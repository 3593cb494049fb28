// Lays a carrier's grid over a solid.
#pragma once

#include "lissom/model/model.hpp"

namespace lissom {

/// The grid spans the body's bounding box along its axes.
struct CarrierGrid {
  Mat3 axes = Mat3::identity();
  Carrier::Place counts{1, 1, 1};  ///< of cells along each axis, kept or not
};

/// The grid of nearly cubic cells of which the body keeps nearest to `cells`.
CarrierGrid fit_grid(const Model& model, Index body, const Mat3& axes, CarrierOptions::Energy energy,
                     Index cells);

/// Puts a solid on a carrier, after all bodies and rigids were added. None of its vertices may be embedded in
/// a rigid.
///
/// The carrier keeps the cells that hold a vertex, and under a hex energy those that the body fills. A vertex
/// within 1e-5 cells of a face is moved onto it, and is held by each cell into which its tets reach. A corner
/// that carries less than a millionth of the mean mass is given that much. The corners start at rest.
Carrier& add_carrier(Model& model, Index body, const CarrierGrid& grid, const CarrierOptions& options);

/// Has each fixture hold, for its carried vertices, every corner that has a share in them.
void hold_carried(Model& model);

}  // namespace lissom
