// One pair under the exact law: its signed gap, and the features between which that is measured.
#pragma once

#include "lissom/contact/narrow_phase.hpp"
#include "lissom/energy/barrier.hpp"

namespace lissom {

struct Touch {
  /// What stands for the pair while its points move, until the next iterate is accepted.
  enum class Shape : std::uint8_t {
    closest,  ///< the primitives themselves, where their distance is smooth: at a wall or a round collider
    whole,    ///< the face's plane, or the edges' lines
    frozen,   ///< the normal and the weights, at a ridge or a tip, where those swing within the gap
  };

  Pair pair;
  Separation apart;  ///< its gap is negative if the primitives overlap or have crossed
  Shape shape = Shape::frozen;
  double radius = 0;
  Barrier law;
  double room = 0;        ///< by which the gap may fall below zero before the cores meet
  double force = 0;       ///< that the last frozen constraint led to, which is the estimate of its multiplier
  double last_limit = 0;  ///< of its friction
  double stretch = 1;     ///< of the law, as minimisers see it

  /// Of its shape, at other points.
  Separation at(const ContactSurface& surface, const Field& points) const;
};

/// From the second primitive's weighted point to the first's.
Vec3 between(const PairCorners& corners, const std::array<double, 4>& weights);

/// The most that its points have moved relative to the first, or to its wall, squared.
inline double squared_move_of(const Pair& pair, const Field& moves) {
  const Vec3 first = pair.count() == 1 ? Vec3() : moves[pair.points[0]];
  double square = 0;
  for (const Index point : pair.points) square = std::max(square, squared_norm(moves[point] - first));
  return square;
}

/// Between the plane and the point, or the two lines, with the normal on the side of `way`. Nothing if the
/// sides or the edges meet at a smaller sine.
std::optional<Separation> between_wholes(const Pair& pair, const PairCorners& corners, const Vec3& way,
                                         double radius, double least_sine = 1e-6);

}  // namespace lissom
