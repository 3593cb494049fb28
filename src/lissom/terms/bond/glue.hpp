#pragma once

#include "lissom/terms/bond/bond.hpp"

namespace lissom {

/// What a bond is made to: one of the two.
struct Substrate {
  Index body = -1, collider = -1;
};

/// What became of the vertices that were to be glued.
struct Gluing {
  std::vector<BondPoint> points;
  Index bare = 0;      ///< those on the surface that are in no face whose three corners were all picked
  Index far = 0;       ///< those whose faces are too far from the substrate, or look away from it
  double nearest = 0;  ///< the least gap between the vertices' skin and the substrate's; infinite without one
  double edge = 0;     ///< the mean, of the picked faces
};

/// Ties the faces whose corners are all among `vertices` (ascending) to the nearest points of a substrate, as
/// they lie at the start. A vertex stands for a third of each such face, so the glue ends at the selection's
/// rim. A face is left out if a corner is more than an edge's length further away than the nearest is.
/// A body that is glued to itself is sought across its surface, not along it.
Gluing glue(const Model& model, std::span<const Index> vertices, const Substrate& substrate,
            double contact_range);

}  // namespace lissom
