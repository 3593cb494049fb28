#pragma once

#include "lissom/energy/anchors.hpp"
#include "lissom/energy/link.hpp"
#include "lissom/model/topology.hpp"

namespace lissom {

/// What a sweep does for a vertex, for each part that has a rigid or a carrier: the part moves as a whole, as
/// far as its fixtures allow, towards the least of its anchors and links. No elastic energy changes.
///
/// A linear step knows nothing of how a turn bends the paths of the points that touch. This puts them back
/// in range, and opens the gaps that the guard has left tight.
class PartSweep {
 public:
  /// The model, the topology and the anchors must outlive it.
  PartSweep(const Model& model, const Topology& topology, const Anchors& anchors);

  /// Takes note of the axes that the anchors hold.
  void begin_step(const Field& start);

  /// `force` is all that acts beside inertia and the links.
  void relax(std::span<const Link> links, const Field& force, Field& position) const;

 private:
  struct Hold {
    Index vertex;
    int axis;
  };
  struct Part {
    Index index;
    double size;
    std::vector<Hold> holds;  // at most six, which restrain it as all do
  };

  const Topology& topology_;
  const Anchors& anchors_;
  std::vector<Part> parts_;
};

}  // namespace lissom
