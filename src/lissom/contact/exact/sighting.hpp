// What one pair whose cores are near is, taken by itself.
#pragma once

#include "lissom/contact/exact/cores.hpp"
#include "lissom/contact/exact/touch.hpp"
#include "lissom/contact/scales.hpp"

namespace lissom {

/// In ranges: how far a loaded pair may slide off its primitives.
inline constexpr double overhang = 2;
/// The least cosine by which a face's plane stands for its edge or its corner.
inline constexpr double squared_corner = 0.7;
/// In ranges: below it, a pair that nothing explains is taken.
inline constexpr double too_near = 0.05;

struct Sighting {
  Touch touch;
  double gap = 0;  ///< of the primitives themselves, whatever its shape
  bool is_taken = false;
  bool is_lost = false;       ///< it was loaded, and has slid off
  bool may_repeat = false;    ///< it stays, even if another pair has its place and its normal
  bool is_in_valley = false;  ///< it is lost, but stays without its force
  /// Of a vertex at a solid's edge or corner, how well the face stands for that: 0 if not at all, and 1 over
  /// the face itself.
  double fitness = 1;
};

/// After so many changes a pair wavers, and is taken for good.
inline constexpr int wavering_changes = 3;

/// Of a pair that has been pressed in this step. One that keeps changing would make the solve cycle.
struct TouchRecord {
  Pair pair;
  Vec3 normal;
  Touch::Shape shape;
  bool is_pressed;
  int changes =
      0;  ///< how often, while it was pressed, it has been dropped, changed its shape or swung round
  double force = 0;        ///< the last that it had
  double trust = forever;  ///< once it wavers, about the longest slide over which its normal holds
};

/// Most pairs only repeat a nearer one, with a normal that would make a flat mesh feel like a grid of walls.
/// So it takes the local minima of the distance: those whose normal lies in the normal cones of both
/// features (Merlhiot 2007).
class Sighter {
 public:
  /// All three must outlive it.
  Sighter(const ContactSurface& surface, const ContactScales& scales, const Cores& cores);

  /// `before` is the pair at the last iterate; it and the record may be null. `moves` have led to the points.
  Sighting sight(const ActivePair& near, const Field& points, const Field& moves, const Touch* before,
                 const TouchRecord* record) const;

  /// A quick test for a pair that has neither: true only if it would not be taken, and is well apart.
  /// `of_cores` is as a `PairScreen` has it.
  bool is_surely_idle(const Pair& pair, const Separation& of_cores, const Field& points,
                      const Field& moves) const;

  /// The room of a pair that has this normal.
  double room_of(const Pair& pair, const Separation& apart) const;

 private:
  struct View;
  struct AtRest {
    double radius, gap;
  };

  AtRest at_rest(const Pair& pair, const Separation& of_cores) const;
  View measure(const ActivePair& near, const Field& points, Touch& touch) const;
  bool is_local_minimum(const Pair& pair, const Vec3& normal, const std::array<double, 4>& weights,
                        const Field& points) const;
  bool takes_round(const View& view, const Touch* before, Sighting& sighting) const;
  bool takes_faceted(const View& view, const Touch* before, Sighting& sighting) const;

  const ContactSurface& surface_;
  const ContactScales& scales_;
  const Cores& cores_;
  Lists neighbours_;  // of each point, along the faces' sides
};

}  // namespace lissom
