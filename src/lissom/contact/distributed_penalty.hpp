// The two laws that press on every corner of a pair, and not on its closest points alone.
#pragma once

#include "lissom/contact/pair.hpp"
#include "lissom/math/dual.hpp"

namespace lissom {

/// What such a law makes of a pair, as one cubic on one gap.
template <class S>
struct DistributedPenalty {
  std::array<S, 4> weights;  ///< the corners' shares of the force, as in a `Separation`
  S softening{0};            ///< by which the law's gap is less than the true one
  S scale{1};                ///< of the force
};

/// The corners of one of a pair's primitives, and how far each lies behind the closest point, along the
/// normal.
template <class S>
struct Side {
  int begin, end;
  double sign;
  std::array<S, 4> slack{};

  /// The sum of the squared depths of the corners, when the foremost has this one.
  S pushed(const S& depth) const {
    S sum(0);
    for (int i = begin; i < end; ++i) sum = sum + pushed(depth, i);
    return sum;
  }
  S pushed(const S& depth, int i) const {
    return slack[i] < depth ? (depth - slack[i]) * (depth - slack[i]) : S(0);
  }
  /// Its slope.
  double stiffness(double depth) const {
    double sum = 0;
    for (int i = begin; i < end; ++i) sum += 2 * std::max(depth - value_of(slack[i]), 0.0);
    return sum;
  }
};

/// The sides of soft bodies. A collider or a rigid body has the plane on its surface, and is met at its
/// closest point: its corners may be far from there.
template <class S>
int soft_sides(const ContactSurface& surface, const Pair& pair, const std::array<Vector3<S>, 4>& corners,
               const Vector3<S>& normal, const std::array<S, 4>& weights, std::array<Side<S>, 2>& sides) {
  const int split = pair.split();
  const std::array<Index, 2> objects = objects_of(surface, pair);
  int count = 0;
  for (int which = 0; which < 2; ++which) {
    if (surface.objects[objects[which]].is_hard) continue;
    Side<S>& side = sides[count++] = which == 0 ? Side<S>{0, split, 1} : Side<S>{split, 4, -1};
    S closest(0);
    for (int i = side.begin + 1; i < side.end; ++i) {
      side.slack[i] = S(side.sign) * dot(normal, corners[i] - corners[side.begin]);
      closest = closest + S(side.sign) * weights[i] * side.slack[i];
    }
    for (int i = side.begin; i < side.end; ++i) side.slack[i] = side.slack[i] - closest;
  }
  return count;
}

/// `ContactLaw::planes`: each corner within r of a plane across the gap is pushed with force x (depth / r)^2.
/// Between two soft sides the range is 2 r, and the plane lies where their forces balance.
template <class S>
DistributedPenalty<S> plane_penalty(std::span<const Side<S>> sides, const std::array<S, 4>& weights,
                                    const S& depth) {
  DistributedPenalty<S> penalty{weights};
  if (!(value_of(depth) > 0) || sides.empty()) return penalty;
  std::array<S, 2> depths{depth, S(0)};
  if (sides.size() == 2) {
    // Newton's method. The forces are piecewise quadratic, and neither side is over 3 times the stiffer.
    S first(value_of(depth) / 2);
    for (int round = 0; round < 5; ++round) {
      const S second = depth - first;
      first = first - (sides[0].pushed(first) - sides[1].pushed(second)) /
                          S(sides[0].stiffness(value_of(first)) + sides[1].stiffness(value_of(second)));
    }
    depths = {first, depth - first};
  }
  for (std::size_t which = 0; which < sides.size(); ++which) {
    const Side<S>& side = sides[which];
    const S total = side.pushed(depths[which]);
    if (!(value_of(total) > 0)) return {weights};
    for (int i = side.begin; i < side.end; ++i)
      penalty.weights[i] = S(side.sign) * side.pushed(depths[which], i) / total;
    penalty.scale = S(double(sides.size() * sides.size())) * total / (depth * depth);
  }
  return penalty;
}

/// `ContactLaw::coupled`: the gap is that between a soft minimum of one side along the normal and a soft
/// maximum of the other, of sharpness 10 / range.
template <class S>
DistributedPenalty<S> coupled_penalty(std::span<const Side<S>> sides, const std::array<S, 4>& weights,
                                      const S& range) {
  using std::exp, std::log;
  DistributedPenalty<S> penalty{weights};
  const S softness = S(0.1) * range;
  for (const Side<S>& side : sides) {
    S total(0);
    for (int i = side.begin; i < side.end; ++i)
      total = total + (penalty.weights[i] = exp(-side.slack[i] / softness));
    for (int i = side.begin; i < side.end; ++i)
      penalty.weights[i] = S(side.sign) * penalty.weights[i] / total;
    penalty.softening = penalty.softening + softness * log(total);
  }
  return penalty;
}

/// By the model's law. The others leave the closest points' `weights` as they are.
template <class S>
DistributedPenalty<S> penalty_of(const ContactSurface& surface, const Pair& pair,
                                 const std::array<Vector3<S>, 4>& corners, const Vector3<S>& normal,
                                 const std::array<S, 4>& weights, const S& gap, const S& range) {
  const ContactLaw law = surface.model.contact.law;
  if (law != ContactLaw::planes && law != ContactLaw::coupled) return {weights};
  std::array<Side<S>, 2> both;
  const std::span<const Side<S>> sides(both.data(),
                                       soft_sides(surface, pair, corners, normal, weights, both));
  return law == ContactLaw::planes ? plane_penalty(sides, weights, range - gap)
                                   : coupled_penalty(sides, weights, range);
}

}  // namespace lissom
