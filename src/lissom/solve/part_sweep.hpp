#pragma once

#include "lissom/energy/constraint.hpp"
#include "lissom/energy/inertia_term.hpp"
#include "lissom/model/topology.hpp"

namespace lissom {

/// What a sweep does for a vertex, for each part that has a rigid or a carrier: the part moves as a whole, as
/// far as its fixtures allow, towards the least of its inertia term and constraints. No elastic energy
/// changes.
///
/// A linear step knows nothing of how a turn bends the paths of the points that touch. This puts them back
/// in range, and opens the gaps that the filter has left tight.
class PartSweep {
 public:
  /// The model, the topology and the inertia term must outlive it.
  PartSweep(const Model& model, const Topology& topology, const InertiaTerm& inertia);

  /// Takes note of the axes that the inertia term hold.
  void begin_step(const Field& start);

  /// `force` is all that acts beside inertia and the constraints.
  void relax(std::span<const Constraint> constraints, const Field& force, Field& position) const;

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
  const InertiaTerm& inertia_;
  std::vector<Part> parts_;
};

}  // namespace lissom
