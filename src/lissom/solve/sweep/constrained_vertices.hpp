#pragma once

#include "lissom/energy/constraint.hpp"
#include "lissom/math/lists.hpp"

namespace lissom {

/// The vertices that constraints act on. The sweep hands them over, to be moved one at a time.
class ConstrainedVertices {
 public:
  /// Takes the constraints that press at this position, or nearly do. They must outlive the sweeps.
  void reset(std::span<const Constraint> constraints, const Field& free, const Field& position);

  std::span<const Index> vertices() const { return vertices_; }

  /// Moves one of `vertices` to the least of its constraints' energy plus the quadratic of all else, and
  /// returns its new position.
  Vec3 move(Index index, const Vec3& gradient, const Mat3& hessian);

 private:
  template <bool WithHessian>
  Response respond(Index index, const Vec3& step) const;

  std::span<const Constraint> constraints_;
  Field offsets_;  // for each constraint
  std::vector<Index> vertices_;
  Field positions_, free_;  // for each of `vertices_`
  Lists members_;           // for each vertex, most_vertices x a constraint + its place in that
};

}  // namespace lissom
