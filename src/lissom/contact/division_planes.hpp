// The second step filter: a plane between the two sides of each pair, which neither may pass.
#pragma once

#include <map>

#include "lissom/contact/ccd_filter.hpp"

namespace lissom {

/// The part of a vertex's approach to a plane that comes from one unknown, or from several that are held back
/// together.
struct Approach {
  Index brake;
  double distance;  ///< positive if it is harmful
};

/// The rule of truncation. If the harmful approaches add up to more than `room`, their brakes get the
/// fraction that leaves just that. The others are left alone. The vertex then stays within `room` under these
/// shares and under any smaller ones.
void truncate_harmful(std::span<const Approach> approaches, double room, std::span<double> shares);

/// Takes a move in rounds. Each starts from an anchor that is free of intersections, puts a plane through the
/// gap of each pair within reach, and shortens what is left of the move until no vertex passes its plane.
///
/// No point may go further than a budget from where the pairs were found, which is what makes them complete.
/// When that binds they are found again, so a long move is never locked in, and no pair is ever dropped.
class DivisionPlanes {
 public:
  /// The surface and the topology must outlive it. `range` is the contact's.
  DivisionPlanes(const ContactSurface& surface, const Topology& topology, double range);

  /// Forgets the pairs, so that a step depends on its start alone.
  void begin_step() { budget_ = 0; }

  /// As `filter_move`, for the model's vertices and the surface's points at once. Under `FilterScope::points`
  /// each corner of a carrier is held back by itself. The way is straight only under `FilterScope::all`.
  /// Returns the least share that is left to any unknown. `impacts` are the pairs that still held something
  /// back at the end.
  double truncate(FilterScope scope, const Field& from, Field& to, const Field& from_points, Field& to_points,
                  std::vector<Impact>& impacts);

 private:
  class Move;
  double room_at(const Field& points, double longest);

  const ContactSurface& surface_;
  const Topology& topology_;
  double range_, kept_;
  double largest_budget_;
  bool has_pairs_ = false;                // beside those with walls
  std::map<double, Detector> detectors_;  // for each budget
  double budget_ = 0;
  Field found_at_;
  std::vector<ActivePair> pairs_;
  std::vector<double> drift_;  // of each point since then
};

}  // namespace lissom
