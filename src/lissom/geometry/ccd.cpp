#include "lissom/geometry/ccd.hpp"

#include <limits>

namespace lissom {
namespace {

constexpr int most_advances = 200;
constexpr double never = std::numeric_limits<double>::infinity();

struct Moment {
  Moment(const Passage& passage, double when) : time(when) {
    const PairCorners corners = passage.at(time);
    spans = spans_of(passage.primitives, corners);
    nearest = closest(passage.primitives, corners);
  }

  double time;
  Spans spans;
  Closest nearest;
};

// How long the distance stays above the limit, judged by the plane that parts the primitives now. This is
// exact for sliding. The bound by speed alone takes over where rounding has tilted that plane.
double safe_duration(const Moment& now, const Spans& rates, double speed, double limit) {
  double by_plane = never;
  for (int i = 0; i < 4; ++i) {
    const double room = dot(now.nearest.normal, now.spans[i]) - limit;
    const double closing = -dot(now.nearest.normal, rates[i]);
    if (room <= 0) by_plane = 0;
    if (room > 0 && closing > 0) by_plane = std::min(by_plane, room / closing);
  }
  return std::max(by_plane, (now.nearest.distance - limit) / speed);
}

// Whether a plane that turns from one moment's normal to the other's parts the primitives all the while.
// Each span's part along it is a quadratic in time, which lies above its least Bernstein coefficient. This
// lets a close pair turn together, where a fixed plane would advance only by the gap.
bool stays_apart(const Moment& early, const Moment& late, double limit) {
  const Vec3 &first = early.nearest.normal, &last = late.nearest.normal;
  for (int i = 0; i < 4; ++i) {
    const double middle = (dot(first, late.spans[i]) + dot(last, early.spans[i])) / 2;
    if (!(std::min({dot(first, early.spans[i]), middle, dot(last, late.spans[i])}) > limit)) return false;
  }
  return true;
}

double rounding_of(const Passage& passage, double end) {
  double size = 0;
  for (int i = 0; i < 4; ++i) {
    size = std::max({size, largest_magnitude(passage.from[i]), largest_magnitude(passage.to[i])});
  }
  return 32 * std::numeric_limits<double>::epsilon() * size * std::max(1.0, end);
}

}  // namespace

PairCorners Passage::at(double time) const {
  if (time == 1) return to;
  PairCorners corners;
  for (int i = 0; i < 4; ++i) corners[i] = from[i] + time * (to[i] - from[i]);
  return corners;
}

std::optional<double> time_of_approach(const Passage& passage, double limit, double slack, double end) {
  const double rounding = rounding_of(passage, end);
  limit = std::max(limit, rounding);
  slack = std::max(slack, rounding);
  Moment now(passage, 0);
  Spans rates = spans_of(passage.primitives, passage.to);
  double speed = 0;
  for (int i = 0; i < 4; ++i) {
    rates[i] -= now.spans[i];
    speed = std::max(speed, squared_norm(rates[i]));
  }
  speed = std::sqrt(speed);

  double stride = end;
  for (int advance = 0; advance < most_advances && now.nearest.distance > limit; ++advance) {
    const double duration = safe_duration(now, rates, speed, limit);
    if (now.time + duration >= end) return {};
    if (advance > 0 && now.nearest.distance <= limit + slack) break;
    if (advance > 0 && stride > duration) {
      const Moment later(passage, std::min(end, now.time + stride));
      const bool apart = stays_apart(now, later, limit);
      if (apart && later.time == end) return {};
      stride = (later.time - now.time) * (apart ? 1.5 : 0.4);
      if (apart) {
        now = later;
        continue;
      }
    }
    stride = std::max(stride, 2 * duration);
    now = Moment(passage, now.time + duration);
  }
  return now.time;
}

}  // namespace lissom
