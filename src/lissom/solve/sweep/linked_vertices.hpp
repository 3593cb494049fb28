#pragma once

#include "lissom/energy/link.hpp"
#include "lissom/math/lists.hpp"

namespace lissom {

/// The vertices that links act on. The sweep hands them over, to be moved one at a time.
class LinkedVertices {
 public:
  /// Takes the links that press at this position, or nearly do. They must outlive the sweeps.
  void reset(std::span<const Link> links, const Field& free, const Field& position);

  std::span<const Index> vertices() const { return vertices_; }

  /// Moves one of `vertices` to the least of its links' energy plus the quadratic of all else, and returns
  /// its new position.
  Vec3 move(Index index, const Vec3& gradient, const Mat3& hessian);

 private:
  struct Member {
    Index link;
    int place;  // of the vertex in the link
  };

  template <bool WithHessian>
  Response respond(Index index, const Vec3& step) const;

  std::span<const Link> links_;
  Field offsets_;  // for each link
  std::vector<Index> vertices_;
  Field positions_, free_;          // for each of `vertices_`
  std::vector<std::size_t> first_;  // likewise, into `members_`, and one more
  std::vector<Member> members_;
};

}  // namespace lissom
