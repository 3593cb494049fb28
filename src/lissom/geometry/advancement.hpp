// Conservative advancement by parting planes: the body of `time_of_approach`, for one pair or for one in each
// lane of a pack. Both give the same bits.
#pragma once

#include "lissom/geometry/ccd.hpp"
#include "lissom/geometry/closest_points.hpp"

namespace lissom {

/// A pair at one time of its passage.
template <class S>
struct Moment {
  LISSOM_INLINE Moment(Primitives primitives, const BasicCorners<S>& corners, const S& when)
      : time(when), spans(spans_of(primitives, corners)) {
    const BasicClosest<S> nearest = closest_points(primitives, corners);
    distance = nearest.distance;
    normal = nearest.normal;
  }

  LISSOM_INLINE void take(const MaskOf<S>& mask, const Moment& other) {
    time = choose(mask, other.time, time);
    for (int i = 0; i < 4; ++i) spans[i] = choose(mask, other.spans[i], spans[i]);
    distance = choose(mask, other.distance, distance);
    normal = choose(mask, other.normal, normal);
  }

  S time;
  Spans<S> spans;
  S distance;
  Vector3<S> normal;
};

/// A bound on the distance between two moments, by a plane that turns from one's normal to the other's. Each
/// span's part along it is a quadratic in time, which lies above its least Bernstein coefficient. This lets a
/// close pair turn together, where a fixed plane would advance only by the gap.
template <class S>
LISSOM_INLINE S distance_between(const Moment<S>& early, const Moment<S>& late) {
  using std::min;
  S least(forever);
  for (int i = 0; i < 4; ++i) {
    const S middle = S(0.5) * (dot(early.normal, late.spans[i]) + dot(late.normal, early.spans[i]));
    least = min(min(middle, min(dot(early.normal, early.spans[i]), dot(late.normal, late.spans[i]))), least);
  }
  return least;
}

template <class S>
class Advancement {
 public:
  /// The passage must outlive it.
  LISSOM_INLINE explicit Advancement(const BasicPassage<S>& passage)
      : passage_(passage),
        start_(passage.primitives, passage.from, S(0)),
        rates_(spans_of(passage.primitives, passage.to)) {
    using std::abs, std::max, std::sqrt;
    for (int i = 0; i < 4; ++i) {
      rates_[i] -= start_.spans[i];
      speed_ = max(speed_, squared_norm(rates_[i]));
      for (int axis = 0; axis < 3; ++axis)
        size_ = max(size_, max(abs(passage.from[i][axis]), abs(passage.to[i][axis])));
    }
    speed_ = sqrt(speed_);
  }

  LISSOM_INLINE const S& first_distance() const { return start_.distance; }

  /// As `time_of_approach`, with `forever` for nothing and in the lanes that are not `live`.
  LISSOM_INLINE S time_at(S limit, S slack, double end, MaskOf<S> live) const {
    using std::max, std::min;
    if (!in_any_lane(live)) return S(forever);
    const S rounding = S(32 * std::numeric_limits<double>::epsilon()) * size_ * S(max(1.0, end));
    limit = max(limit, rounding);
    slack = max(slack, rounding);
    Moment<S> now = start_;
    S stride(end), advances(0);
    MaskOf<S> is_clear = !live, has_moved(false);
    // In each round a lane either advances by its safe duration, or probes whether it may take its stride.
    while (true) {
      live = live && advances < S(most_advances) && now.distance > limit;
      const S duration = safe_duration(now, limit);
      is_clear = is_clear || (live && now.time + duration >= S(end));
      live = live && !is_clear && !(advances > S(0) && now.distance <= limit + slack);
      if (!in_any_lane(live)) break;
      const MaskOf<S> probes = live && has_moved && stride > duration;
      const S time = choose(probes, min(S(end), now.time + stride), now.time + choose(live, duration, S(0)));
      const Moment<S> next(passage_.primitives, passage_.at(time), time);
      MaskOf<S> is_apart = probes;
      if (in_any_lane(probes)) is_apart = probes && distance_between(now, next) > limit;
      is_clear = is_clear || (is_apart && time == S(end));
      live = live && !is_clear;
      if (!in_any_lane(live)) break;
      stride =
          choose(probes, (time - now.time) * choose(is_apart, S(1.5), S(0.4)), max(stride, S(2) * duration));
      has_moved = live && (is_apart || !probes);
      now.take(has_moved, next);
      advances = advances + choose(has_moved, S(1), S(0));
    }
    return choose(is_clear, S(forever), now.time);
  }

 private:
  static constexpr double most_advances = 200;

  // How long the distance stays above the limit, judged by the plane that parts the primitives now. This is
  // exact for sliding. The bound by speed alone takes over where rounding has tilted that plane.
  LISSOM_INLINE S safe_duration(const Moment<S>& now, const S& limit) const {
    using std::max, std::min;
    S by_plane(forever);
    for (int i = 0; i < 4; ++i) {
      const S room = dot(now.normal, now.spans[i]) - limit, closing = -dot(now.normal, rates_[i]);
      by_plane =
          min(by_plane, choose(room <= S(0), S(0), choose(closing > S(0), room / closing, S(forever))));
    }
    return max(by_plane, (now.distance - limit) / speed_);
  }

  const BasicPassage<S>& passage_;
  Moment<S> start_;
  Spans<S> rates_;
  S speed_{}, size_{};  // the most of any span's rate, and of any coordinate
};

}  // namespace lissom
