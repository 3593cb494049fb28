#include "lissom/contact/step_guard.hpp"

namespace lissom {
namespace {

// From the first of these rounds on, a pair that is still hit stops where it began. From the second, its
// whole objects are held back. In the last, everything is, by one factor, which needs no further test.
constexpr int stopping_round = 12, objects_round = 20, last_round = 32;

// A move that was cut to keep exactly `kept` must pass the next round's test.
constexpr double leniency = 0.8;

// The shares of the move that are left to the groups of points that are held back together.
class Brakes {
 public:
  Brakes(const ContactSurface& surface, Restraint restraint)
      : surface_(surface),
        by_object_(restraint == Restraint::objects),
        shares_(by_object_ ? surface.objects.size() : surface.rest.size(), 1.0) {}

  double share_of(Index point) const { return shares_[group_of(point)]; }

  void hold_all(std::span<const Hit> hits) {
    const double time = std::ranges::min(hits, {}, &Hit::time).time;
    for (double& share : shares_) share *= time;
  }

  void hold_objects(std::span<const Hit> hits) {
    std::vector<double> times(surface_.objects.size(), 1.0);
    for (const Hit& hit : hits) {
      for (const Index object : objects_of(surface_, hit.pair))
        times[object] = std::min(times[object], hit.time);
    }
    for (std::size_t i = 0; i < shares_.size(); ++i)
      shares_[i] *= times[by_object_ ? i : surface_.object_of[i]];
  }

  bool has_stopped(const Pair& pair) const { return extremes(pair)[1] == 0; }

  // Cutting a pair's moves by the time of its hit is always safe for that pair. But one that travels together
  // is hit at once when a part of it has been held back, and would then stop. So the slowest points keep
  // their share if they are giving way, or if the cut would take the fastest below them.
  void hold_pairs(std::span<const Hit> hits, const Field& from, const Field& to, bool stop) {
    std::vector<double> next = shares_;
    for (const Hit& hit : hits) {
      const auto [least, most] = extremes(hit.pair);
      const bool spare = least < most && (hit.time * most < least || opening(hit, least, from, to) >= 0);
      for (const Index point : hit.pair.points) {
        if (!surface_.is_vertex(point)) continue;
        const double cut = spare ? std::max(least, hit.time * most) : hit.time * share_of(point);
        next[group_of(point)] = std::min(next[group_of(point)], stop ? 0 : cut);
      }
    }
    shares_ = std::move(next);
  }

 private:
  std::array<double, 2> extremes(const Pair& pair) const {
    double least = 1, most = 0;
    for (const Index point : pair.points) {
      if (!surface_.is_vertex(point)) continue;
      least = std::min(least, share_of(point));
      most = std::max(most, share_of(point));
    }
    return {least, most};
  }

  // How much the points that have this share widen the gap.
  double opening(const Hit& hit, double share, const Field& from, const Field& to) const {
    Vec3 move;
    for (int i = 0; i < 4; ++i) {
      const Index point = hit.pair.points[i];
      if (share_of(point) == share) move += hit.separation.weights[i] * (to[point] - from[point]);
    }
    return dot(hit.separation.normal, move);
  }

  Index group_of(Index point) const { return by_object_ ? surface_.object_of[point] : point; }

  const ContactSurface& surface_;
  bool by_object_;
  std::vector<double> shares_;
};

}  // namespace

void guard_move(const ContactSurface& surface, Detector& detector, Restraint restraint, double kept,
                const Field& from, Field& to, std::vector<Hit>& hits, std::vector<double>& shares,
                double least_gap) {
  detector.find_hits(from, to, kept, hits);
  if (hits.empty()) return;
  const Field proposed = to;
  shares.assign(from.size(), 1.0);
  Brakes brakes(surface, restraint);
  std::vector<Hit> left = hits;
  for (int round = 0; !left.empty(); ++round) {
    for (Hit& hit : left) {
      if (hit.separation.gap < least_gap) hit.time = 0;
    }
    const bool last = restraint == Restraint::all || round == last_round;
    if (last) {
      brakes.hold_all(left);
    } else if (round >= objects_round && restraint == Restraint::points) {
      brakes.hold_objects(left);
    } else {
      brakes.hold_pairs(left, from, to, round >= stopping_round);
    }
    for (Index point = 0; point < Index(surface.vertex_of.size()); ++point) {
      const double share = shares[point] = brakes.share_of(point);
      if (share < 1)
        to[point] = share > 0 ? from[point] + share * (proposed[point] - from[point]) : from[point];
    }
    if (last) return;
    detector.find_hits(from, to, leniency * kept, left);
    // A pair without a gap stays hit, and must not hold back the rest of the scene.
    std::erase_if(left, [&](const Hit& hit) { return brakes.has_stopped(hit.pair); });
  }
}

}  // namespace lissom
