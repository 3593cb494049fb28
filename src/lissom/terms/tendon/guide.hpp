// The points through which a tendon runs.
#pragma once

#include "lissom/io/scene/feature.hpp"

namespace lissom {

/// A point that moves with a body, as a weighted sum of vertices; or without any, a place in the world.
struct Guide {
  static constexpr int most_vertices = 10;  ///< of a quadratic tet

  Vec3 place;  ///< in the placed rest shape
  std::vector<Index> vertices;
  std::vector<double> weights;
};

/// Those of an entry of `tendons`, in order. Throws InputError.
std::vector<Guide> guides_of(const scene::Node& entry, const scene::Site& site);

}  // namespace lissom
