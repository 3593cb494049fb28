#pragma once

#include "lissom/energy/term.hpp"

namespace lissom {

/// Links that last for a whole step and have no gap, as a drive's or a bond's.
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

  /// Adds to the gradient and returns the energy.
  double evaluate(const Field& position, Field& gradient) const;

  /// Measures the offsets from this position, and leaves the energies as they were.
  void follow(const Field& position);

  /// Turns the mounted links to this position. Adds the change that this makes to the gradient there, and
  /// returns that of the energy.
  double turn(const Field& position, Field& gradient);
};

/// A term that is nothing but such links. Its `begin_step` makes them, and has them follow the start.
class TieTerm : public Term {
 public:
  TieTerm() : Term(Role::constraint) {}

  void evaluate(const Field& position, Field& gradient, EnergySums& sums) final {
    sums.total += ties_.evaluate(position, gradient);
  }
  std::optional<double> follow(const Field& position, Field& gradient) final {
    const auto change = ties_.mounts.empty() ? std::nullopt : std::optional(ties_.turn(position, gradient));
    ties_.follow(position);
    return change;
  }
  std::span<const Link> links() const final { return ties_.links; }

 protected:
  Ties ties_;
};

/// The rotation whose first axis lies along a triangle's first edge, and whose last is its normal.
Mat3 frame_of(const Field& position, const Triangle& corners);

}  // namespace lissom
