// How well a carrier suits its body, and how both are faring.
#pragma once

#include "lissom/model/model.hpp"

namespace lissom {

struct CarrierSummary {
  Index null_space = 0;           ///< the dimension of ker J
  Index light_corners = 0;        ///< those that carry under a thousandth of the mean corner's mass
  double least_corner_share = 0;  ///< the lightest corner's mass over the mean
  Index joined_cells = 0;         ///< those whose vertices are not all joined by the tets around them
};

CarrierSummary summarize(const Model& model, const Carrier& carrier);

/// The largest length of an edge over that at rest.
double carrier_edge_ratio(const Carrier& carrier, const Field& position);
double tet_edge_ratio(const Model& model, IndexRange tets, const Field& position);

/// A cell is inverted if it is so at one of its Gauss points.
Index count_inverted_cells(const Carrier& carrier, const Field& position);
Index count_inverted_tets(const Model& model, IndexRange tets, const Field& position);

}  // namespace lissom
