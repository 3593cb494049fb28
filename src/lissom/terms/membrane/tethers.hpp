#pragma once

#include "lissom/model/topology.hpp"

namespace lissom {

/// A vertex of a film, and the pin that is nearest to it.
struct Tether {
  Index vertex, pin;
  /// Of a path between them in the film at rest: straight where the film is flat and has no gap on the way,
  /// and along edges otherwise. So it is never less than the shortest.
  double length;
};

/// One for each vertex of the film that is not pinned, but is joined to one that is; nearest first.
std::vector<Tether> tethers_of(const Model& model, const Topology& topology, const Body& film,
                               const std::vector<bool>& is_pinned);

}  // namespace lissom
