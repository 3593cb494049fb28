#include "lissom/contact/ccd_filter.hpp"

namespace lissom {
namespace {

// From the first of these rounds on, a pair that is still hit stops where it began. From the second, its
// whole objects are held back. In the last, everything is, by one factor, which needs no further test.
constexpr int stopping_round = 12, objects_round = 20, last_round = 32;

// A move that was cut to keep exactly `kept` must pass the next round's test.
constexpr double leniency = 0.8;

// The shares of the move that are left to the sets of points that are held back together. Each set is known
// by its first point.
class Brakes {
 public:
  Brakes(const ContactSurface& surface, FilterScope scope, const Field& from, const Field& to)
      : surface_(surface), brake_of_(surface.moving_points, -1), shares_(surface.moving_points, 1.0) {
    std::vector<Index> of_group(surface.objects.size(), -1),
        of_block(surface.model.rigids.size() + surface.model.carriers.size(), -1);
    std::vector<char> moves(surface.objects.size());
    for (std::size_t i = 0; i < moves.size(); ++i) {
      const auto& object = surface.objects[i];
      const Index first = object.pose_points;
      moves[i] =
          char(object.body >= 0 || (first >= 0 && !std::equal(&from[first], &from[first] + 4, &to[first])));
    }
    for (Index point = 0; point < surface.moving_points; ++point) {
      if (moves[surface.object_of[point]] == 0) continue;
      Index* first = &brake_of_[point];
      if (surface.block_of[point] >= 0) first = &of_block[surface.block_of[point]];
      if (scope == FilterScope::objects || !surface.is_vertex(point)) first = &of_group[group_of(point)];
      if (*first < 0) *first = point;
      brake_of_[point] = *first;
    }
  }

  double share_of(Index point) const { return can_hold(point) ? shares_[brake_of_[point]] : 1; }

  void hold_all(std::span<const Impact> impacts) {
    const double time = std::ranges::min(impacts, {}, &Impact::time).time;
    for (double& fraction : shares_) fraction *= time;
  }

  void hold_objects(std::span<const Impact> impacts) {
    std::vector<double> times(surface_.objects.size(), 1.0);
    for (const Impact& impact : impacts) {
      for (const Index object : objects_of(surface_, impact.pair)) {
        double& time = times[surface_.objects[object].group];
        time = std::min(time, impact.time);
      }
    }
    for (Index point = 0; point < Index(shares_.size()); ++point) shares_[point] *= times[group_of(point)];
  }

  bool has_stopped(const Pair& pair) const { return extremes(pair)[1] == 0; }

  // Cutting a pair's moves by the time of its impact is always safe for that pair. But one that travels
  // together is hit at once when a part of it has been held back, and would then stop. So the slowest points
  // keep their share if they are giving way, or if the cut would take the fastest below them.
  void hold_pairs(std::span<const Impact> impacts, const Field& from, const Field& to, bool stop) {
    std::vector<double> next = shares_;
    for (const Impact& impact : impacts) {
      const auto [least, most] = extremes(impact.pair);
      const bool spare =
          least < most && (impact.time * most < least || opening(impact, least, from, to) >= 0);
      for (const Index point : points_of(impact.pair)) {
        if (!can_hold(point)) continue;
        const double cut = spare ? std::max(least, impact.time * most) : impact.time * share_of(point);
        next[brake_of_[point]] = std::min(next[brake_of_[point]], stop ? 0 : cut);
      }
    }
    shares_ = std::move(next);
  }

 private:
  bool can_hold(Index point) const {
    return point >= 0 && point < Index(brake_of_.size()) && brake_of_[point] >= 0;
  }
  Index group_of(Index point) const { return surface_.objects[surface_.object_of[point]].group; }

  // A wall is held by one of its pose's points, if it has any.
  std::array<Index, 4> points_of(const Pair& pair) const {
    std::array<Index, 4> points = pair.points;
    if (pair.kind == Pair::Kind::vertex_wall) points[3] = surface_.objects[pair.wall].pose_points;
    return points;
  }

  std::array<double, 2> extremes(const Pair& pair) const {
    double least = 1, most = 0;
    for (const Index point : points_of(pair)) {
      if (!can_hold(point)) continue;
      least = std::min(least, share_of(point));
      most = std::max(most, share_of(point));
    }
    return {least, most};
  }

  // How much the points that have this fraction widen the gap.
  double opening(const Impact& impact, double fraction, const Field& from, const Field& to) const {
    Vec3 move;
    for (int i = 0; i < 4; ++i) {
      const Index point = impact.pair.points[i];
      if (share_of(point) == fraction) move += impact.separation.weights[i] * (to[point] - from[point]);
    }
    return dot(impact.separation.normal, move);
  }

  const ContactSurface& surface_;
  std::vector<Index> brake_of_;  // for each point, or -1 if it is a collider's that stands still
  std::vector<double> shares_;
};

}  // namespace

void filter_move(const ContactSurface& surface, Detector& detector, FilterScope scope, double kept,
                 const Field& from, Field& to, std::vector<Impact>& impacts, std::vector<double>& shares,
                 double least_gap) {
  detector.find_impacts(from, to, kept, impacts);
  if (impacts.empty()) return;
  const Field proposed = to;
  shares.assign(from.size(), 1.0);
  Brakes brakes(surface, scope, from, to);
  std::vector<Impact> left = impacts;
  for (int round = 0; !left.empty(); ++round) {
    for (Impact& impact : left) {
      if (impact.separation.gap < least_gap) impact.time = 0;
    }
    const bool last = scope == FilterScope::all || round == last_round;
    if (last) {
      brakes.hold_all(left);
    } else if (round >= objects_round && scope == FilterScope::points) {
      brakes.hold_objects(left);
    } else {
      brakes.hold_pairs(left, from, to, round >= stopping_round);
    }
    for (Index point = 0; point < surface.moving_points; ++point) {
      const double fraction = shares[point] = brakes.share_of(point);
      if (fraction < 1)
        to[point] = fraction > 0 ? from[point] + fraction * (proposed[point] - from[point]) : from[point];
    }
    if (last) return;
    detector.find_impacts(from, to, leniency * kept, left);
    // A pair without a gap stays hit, and must not hold back the rest of the scene.
    std::erase_if(left, [&](const Impact& impact) { return brakes.has_stopped(impact.pair); });
  }
}

}  // namespace lissom
