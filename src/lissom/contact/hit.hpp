// When a move hits two primitives: see `Detector::find_impacts`. For one pair, or one in each lane of a pack.
#pragma once

#include "lissom/geometry/advancement.hpp"

namespace lissom {

template <class S>
struct Hit {
  S time;                   ///< `forever` if there is none
  BasicClosest<S> nearest;  ///< at that time
};

/// Whether a pair ends face on, with less than `kept` of the gap that it began with along that normal.
template <class S>
LISSOM_INLINE MaskOf<S> ends_pressed(const BasicPassage<S>& passage, const S& radius, double kept,
                                     const S& least_gap) {
  const BasicClosest<S> end = closest_points(passage.primitives, passage.to);
  const S gap = end.distance - radius;
  MaskOf<S> is_spared = gap >= least_gap;
  for (const S& weight : end.weights) is_spared = is_spared || weight == S(0);
  S start = -radius;
  for (int i = 1; i < 4; ++i)
    start = start + end.weights[i] * dot(end.normal, passage.from[i] - passage.from[0]);
  return !is_spared && gap < S(kept) * start;
}

template <class S>
LISSOM_INLINE Hit<S> hit_of(const BasicPassage<S>& passage, const S& radius, double kept, const S& range) {
  using std::min;
  // A pair that passes closer than this fraction of the gap that it should keep counts as colliding.
  constexpr double grazing = 1e-6;
  const Advancement<S> advancement(passage);
  const S start = advancement.first_distance() - radius, least_gap = S(kept) * min(start, range);
  const auto time_at_gap = [&](const S& gap, double end, const MaskOf<S>& live) {
    return advancement.time_at(radius + gap, S(0.02) * min(gap, start - gap), end, live);
  };
  const MaskOf<S> has_gap = start > S(0);
  S time = time_at_gap(least_gap, 1, has_gap);
  const MaskOf<S> comes_near = time < S(forever);
  MaskOf<S> is_hit = time_at_gap(S(grazing) * least_gap, 1 / (1 - kept), comes_near) < S(forever);
  if (in_any_lane(comes_near && !is_hit))
    is_hit = is_hit || (comes_near && ends_pressed(passage, radius, kept, least_gap));
  if (!in_any_lane(is_hit || !has_gap)) return {S(forever), {}};
  time = choose(is_hit, min(time, time_at_gap(S(kept) * start, 1, is_hit && start > range)), S(0));
  return {choose(is_hit || !has_gap, time, S(forever)), closest_points(passage.primitives, passage.at(time))};
}

}  // namespace lissom
