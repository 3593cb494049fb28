#pragma once

#include "lissom/energy/link.hpp"
#include "lissom/geometry/mesh.hpp"

namespace lissom {

/// Links that last for a whole step and have no gap: those of drives, and then those of bonds.
struct Ties {
  /// Makes a link's normal, and the offset at which it rests, turn with three vertices.
  struct Mount {
    Index link;
    Triangle frame;
    Vec3 normal, rest;  ///< in the frame's axes

    /// Freezes the link's geometry at this position, and measures its offset from there.
    void place(const Field& position, Link& placed) const;
  };

  std::vector<Link> links;
  std::vector<Mount> mounts;
  std::size_t first_bond = 0;  ///< into `links`

  /// Adds to the gradient and returns the energy.
  double evaluate(const Field& position, Field& gradient) const;

  /// Measures the offsets from this position, and leaves the energies as they were.
  void follow(const Field& position);

  /// Turns the mounted links to this position. Adds the change that this makes to the gradient there, and
  /// returns that of the energy.
  double turn(const Field& position, Field& gradient);
};

/// The rotation whose first axis lies along a triangle's first edge, and whose last is its normal.
Mat3 frame_of(const Field& position, const Triangle& corners);

}  // namespace lissom
