#include "lissom/contact/division_planes.hpp"

#include "lissom/contact/narrow_phase.hpp"

namespace lissom {
namespace {

constexpr int most_rounds = 200;
constexpr double least_gap = 1e-4;  // of the range; the normal across a smaller gap is mostly rounding

struct Plane {
  Pair pair;
  Vec3 normal;                    // towards the first side
  std::array<double, 4> slack{};  // how far each corner lies behind the foremost of its side
  double clearance = 0;           // which the two sides share
  double bend = 0;                // harm per length of any move, on a curved wall
  double wall_approach = 0;

  bool is_wall() const { return pair.kind == Pair::Kind::vertex_wall; }
  int split() const { return pair.split(); }
  int count() const { return is_wall() ? 2 : 4; }
};

// The approaches of one corner of a pair.
class Approaches {
 public:
  void add(Index brake, double distance) {
    items_[count_++] = {brake, distance};
    net += distance;
    harm += std::max(distance, 0.0);
  }
  std::span<const Approach> all() const { return {items_.data(), count_}; }

  double net = 0, harm = 0;

 private:
  std::array<Approach, 8> items_;
  std::size_t count_ = 0;
};

}  // namespace

void truncate_harmful(std::span<const Approach> approaches, double room, std::span<double> shares) {
  double harm = 0;
  for (const Approach& one : approaches) harm += std::max(one.distance, 0.0);
  if (harm <= room) return;
  for (const auto& [brake, distance] : approaches) {
    if (distance > 0) shares[brake] = std::min(shares[brake], room / harm);
  }
}

// A brake is the number of a vertex, or that of a group of objects after those.
class DivisionPlanes::Move {
 public:
  Move(const DivisionPlanes& filter, FilterScope scope, const Field& from, const Field& to,
       const Field& from_points, const Field& to_points)
      : points(from_points),
        filter_(filter),
        surface_(filter.surface_),
        scope_(scope),
        from_points_(from_points),
        done_(from.size() + surface_.objects.size(), 0.0),
        lengths_(from_points.size(), 0.0) {
    for (Index point = 0; point < Index(points.size()); ++point) {
      const auto add = [&](Index brake, const Vec3& move) {
        if (move != Vec3()) terms_.push_back({brake, move});
      };
      const Index vertex = surface_.is_vertex(point) ? surface_.vertex_of[point] : -1;
      if (vertex >= 0 && scope == FilterScope::points && filter.topology_.carrier_of[vertex] >= 0) {
        const Carrier& carrier = surface_.model.carriers[filter.topology_.carrier_of[vertex]];
        carrier.for_corners(carrier.site_of(vertex), [&](Index corner, double weight) {
          add(corner, weight * (to[corner] - from[corner]));
        });
      } else {
        add(vertex >= 0 ? brake_of(vertex) : brake_of_object(surface_.object_of[point]),
            to_points[point] - from_points[point]);
      }
      first_term_.push_back(terms_.size());
    }
  }

  // The most that any point may still move, whatever is held back.
  double longest() {
    double most = 0;
    for (Index point = 0; point < surface_.moving_points; ++point) {
      lengths_[point] = 0;
      for (const Term& term : terms_of(point)) lengths_[point] += (1 - done_[term.brake]) * norm(term.move);
      const Index pose = surface_.objects[surface_.object_of[point]].pose_points;
      if (pose < 0 || point < pose) most = std::max(most, lengths_[point]);
    }
    return most;
  }

  // Tries this fraction of what is left. Returns the pairs that have cut it.
  std::vector<Pair> advance(double pace) {
    pace_ = pace;
    shares_.assign(done_.size(), 1.0);
    cutting_.clear();
    std::vector<Plane> planes = planes_of_pairs();
    add_walls(planes);
    truncate(std::move(planes));
    const double common = share_for_walls();
    for (std::size_t brake = 0; brake < done_.size(); ++brake) {
      const double fraction = common * pace * shares_[brake];
      done_[brake] = fraction == 1 ? 1 : done_[brake] + fraction * (1 - done_[brake]);
    }
    for (Index point = 0; point < surface_.moving_points; ++point) {
      points[point] = from_points_[point];
      for (const Term& term : terms_of(point)) points[point] += done_[term.brake] * term.move;
    }
    return cutting_;
  }

  // Returns the least fraction.
  double finish(const Field& from, Field& to, Field& to_points) const {
    double least = 1;
    for (const Term& term : terms_) least = std::min(least, done_[term.brake]);
    if (least == 1) return 1;
    for (Index vertex = 0; vertex < Index(to.size()); ++vertex) {
      if (const double fraction = done_[brake_of(vertex)]; fraction < 1)
        to[vertex] = from[vertex] + fraction * (to[vertex] - from[vertex]);
    }
    for (const Carrier& carrier : surface_.model.carriers) carrier.carry(to);
    for (Index point = 0; point < surface_.moving_points; ++point) {
      if (surface_.is_vertex(point)) {
        to_points[point] = to[surface_.vertex_of[point]];
      } else if (done_[brake_of_object(surface_.object_of[point])] < 1) {
        to_points[point] = points[point];
      }
    }
    return least;
  }

  Field points;  // the anchor

 private:
  struct Term {
    Index brake;
    Vec3 move;
  };

  Index brake_of_group(Index group) const {
    return surface_.model.vertex_count() + (scope_ == FilterScope::all ? 0 : group);
  }
  Index brake_of_object(Index object) const { return brake_of_group(surface_.objects[object].group); }
  Index brake_of(Index vertex) const {
    if (scope_ != FilterScope::points) return brake_of_group(filter_.topology_.part_of[vertex]);
    const Index rigid = filter_.topology_.rigid_of[vertex];
    return rigid < 0 ? vertex : surface_.model.rigids[rigid].first_control;
  }
  std::span<const Term> terms_of(Index point) const {
    return {terms_.data() + first_term_[point], terms_.data() + first_term_[point + 1]};
  }

  // Where this round would take the points, under the shares so far.
  Field ahead() const {
    Field next = points;
    for (Index point = 0; point < surface_.moving_points; ++point) {
      for (const auto& [brake, move] : terms_of(point))
        next[point] += pace_ * shares_[brake] * (1 - done_[brake]) * move;
    }
    return next;
  }

  Approaches approaches_of(const Plane& plane, int corner) const {
    Approaches approaches;
    if (plane.is_wall() && corner == 1) {
      if (plane.wall_approach != 0) approaches.add(brake_of_object(plane.pair.wall), plane.wall_approach);
      return approaches;
    }
    const Vec3 toward = corner < plane.split() ? -plane.normal : plane.normal;
    for (const auto& [brake, move] : terms_of(plane.pair.points[corner])) {
      if (done_[brake] == 1) continue;
      approaches.add(brake, pace_ * (1 - done_[brake]) *
                                (dot(toward, move) + (plane.bend > 0 ? plane.bend * norm(move) : 0)));
    }
    return approaches;
  }

  // All rounds together leave a pair its share of the gap with which the move began.
  double clearance_of(const Pair& pair, double gap) const {
    const double range = filter_.range_;
    const double first = gap < range ? std::min(separation(surface_, pair, from_points_).gap, range) : range;
    return std::max(gap - std::max(filter_.kept_ * first, least_gap * range), 0.0);
  }

  std::optional<Plane> plane_of(const ActivePair& found) const {
    Plane plane{found.pair};
    const auto& corners = found.pair.points;
    std::array<double, 2> lengths{}, reaches{};
    for (int i = 0; i < 4; ++i) {
      const int side = int(i >= plane.split());
      lengths[side] = std::max(lengths[side], pace_ * lengths_[corners[i]]);
      reaches[side] = std::max(reaches[side], filter_.drift_[corners[i]] + pace_ * lengths_[corners[i]]);
    }
    const double widest_margin = filter_.kept_ * filter_.range_;
    if (lengths[0] + lengths[1] == 0 || found.separation.gap - reaches[0] - reaches[1] > widest_margin)
      return {};
    const Separation apart = separation(surface_, found.pair, points);
    if (apart.gap - lengths[0] - lengths[1] > widest_margin) return {};
    plane.normal = apart.normal;
    plane.bend = double(apart.normal == Vec3());
    // The gap along the normal as it was computed, so that the plane divides the pair whatever the rounding.
    std::array<double, 2> foremost{forever, forever};
    for (int i = 0; i < 4; ++i) {
      const int side = int(i >= plane.split());
      plane.slack[i] = (side == 0 ? 1 : -1) * dot(plane.normal, points[corners[i]] - points[corners[0]]);
      foremost[side] = std::min(foremost[side], plane.slack[i]);
    }
    for (int i = 0; i < 4; ++i) plane.slack[i] -= foremost[int(i >= plane.split())];
    plane.clearance = clearance_of(found.pair, foremost[0] + foremost[1] - radius_of(surface_, found.pair));
    return plane;
  }

  std::vector<Plane> planes_of_pairs() const {
    const std::vector<ActivePair>& pairs = filter_.pairs_;
    std::vector<std::vector<Plane>> parts((pairs.size() + sum_chunk - 1) / sum_chunk);
    parallel_for(parts.size(), 2, [&](std::size_t part) {
      for (std::size_t i = part * sum_chunk; i < std::min(pairs.size(), (part + 1) * sum_chunk); ++i) {
        if (const auto plane = plane_of(pairs[i])) parts[part].push_back(*plane);
      }
    });
    std::vector<Plane> planes;
    for (const auto& part : parts) planes.insert(planes.end(), part.begin(), part.end());
    return planes;
  }

  void add_walls(std::vector<Plane>& planes) const {
    const Field next = surface_.walls.empty() ? Field() : ahead();
    for (const Index index : surface_.walls) {
      const Wall wall(surface_, index, points), moved(surface_, index, next);
      for (Index point = 0; surface_.is_vertex(point); ++point) {
        const double skin = radius_at(surface_, point), length = pace_ * lengths_[point];
        const Separation apart = wall_separation(wall, points[point], skin);
        Plane plane{Pair::at_wall(point, index), apart.normal};
        plane.wall_approach = apart.gap - wall_separation(moved, points[point], skin).gap;
        if (apart.gap - length - std::max(plane.wall_approach, 0.0) > filter_.kept_ * filter_.range_)
          continue;
        plane.clearance = clearance_of(plane.pair, apart.gap);
        plane.bend = wall.is_plane ? 0 : length / wall.radius;
        planes.push_back(plane);
      }
    }
  }

  // What one brake moves may take its plane along. Returns the fraction of the round for which one that does
  // so divides the pair.
  double share_together(const Plane& plane, const std::array<Approaches, 4>& corners) const {
    double fraction = 1;
    for (int first = 0; first < plane.split(); ++first) {
      for (int second = plane.split(); second < plane.count(); ++second) {
        const double closing = corners[first].net + corners[second].net;
        const double room =
            (1 - filter_.kept_) * (plane.clearance + plane.slack[first] + plane.slack[second]);
        if (closing > room) fraction = std::min(fraction, room / closing);
      }
    }
    return fraction;
  }

  // The plane parts the clearance as the two sides need it.
  bool hold_at_fixed_plane(const Plane& plane, const std::array<Approaches, 4>& corners) {
    const double usable = 1 - filter_.kept_;
    std::array<double, 2> needs{};
    for (int i = 0; i < plane.count(); ++i) {
      double& need = needs[int(i >= plane.split())];
      need = std::max(need, corners[i].harm / usable - plane.slack[i]);
    }
    if (needs[0] + needs[1] <= plane.clearance) return false;
    for (int i = 0; i < plane.count(); ++i) {
      const double own = plane.clearance * (needs[int(i >= plane.split())] / (needs[0] + needs[1]));
      truncate_harmful(corners[i].all(), usable * (plane.slack[i] + own), shares_);
    }
    return true;
  }

  // A pair that keeps its gap when both sides make their whole moves needs no fixed plane, unless another
  // pair holds one of its brakes. True once the plane is dealt with.
  bool hold(const Plane& plane, bool may_wait) {
    std::array<Approaches, 4> corners;
    Index only = -1;
    bool has_several = false, is_held = false;
    for (int i = 0; i < plane.count(); ++i) {
      corners[i] = approaches_of(plane, i);
      for (const Approach& approach : corners[i].all()) {
        has_several = has_several || (only >= 0 && only != approach.brake);
        is_held = is_held || shares_[only = approach.brake] < 1;
      }
    }
    const double together = share_together(plane, corners);
    if (has_several && together == 1 && !is_held && may_wait) return false;
    if (!has_several && together < 1) shares_[only] = std::min(shares_[only], together);
    if (has_several ? hold_at_fixed_plane(plane, corners) : together < 1) cutting_.push_back(plane.pair);
    return true;
  }

  void truncate(std::vector<Plane> planes) {
    constexpr int most_passes = 8;
    for (int pass = 0; pass <= most_passes; ++pass) {
      const std::size_t cuts = cutting_.size();
      std::erase_if(planes, [&](const Plane& plane) { return hold(plane, pass < most_passes); });
      if (cutting_.size() == cuts) return;
    }
  }

  // A wall that is curved or moves has a plane only to first order, so the path is tested against the wall
  // itself.
  double share_for_walls() {
    double fraction = 1;
    Field next;
    for (const Index wall : surface_.walls) {
      if (collider_of(surface_, wall).shape == Collider::Shape::plane &&
          surface_.objects[wall].pose_points < 0)
        continue;
      if (next.empty()) next = ahead();
      for (Index point = 0; surface_.is_vertex(point); ++point) {
        const Pair pair = Pair::at_wall(point, wall);
        const auto impact = impact_of(surface_, pair, points, next, filter_.kept_ / 2, filter_.range_);
        if (!impact) continue;
        fraction = std::min(fraction, impact->time);
        cutting_.push_back(pair);
      }
    }
    return fraction;
  }

  const DivisionPlanes& filter_;
  const ContactSurface& surface_;
  FilterScope scope_;
  const Field& from_points_;
  std::vector<Term> terms_;  // of each point's whole move
  std::vector<std::size_t> first_term_{0};
  std::vector<double> done_, shares_;  // for each brake: of the whole move, and of this round's
  std::vector<double> lengths_;        // for each point, the most that is left
  double pace_ = 1;
  std::vector<Pair> cutting_;
};

DivisionPlanes::DivisionPlanes(const ContactSurface& surface, const Topology& topology, double range)
    : surface_(surface), topology_(topology), range_(range), kept_(1 - surface.model.contact.gap_fraction) {
  // A wider reach would hold ever more pairs of each surface with itself.
  double lengths = 0, count = 0;
  for (const auto& [a, b] : surface.edges) {
    if (surface.is_vertex(a)) lengths += norm(surface.rest[a] - surface.rest[b]), ++count;
  }
  largest_budget_ = std::max(range, 0.3 * lengths / count);
  has_pairs_ = surface.objects.size() - surface.walls.size() > 1 || can_meet(surface, 0, 0);
}

// How far any point may move from here.
double DivisionPlanes::room_at(const Field& points, double longest) {
  drift_.assign(points.size(), 0.0);
  if (!has_pairs_) return forever;
  double budget = largest_budget_, room = budget_;
  while (budget / 4 > std::max(1.25 * longest, range_ / 2)) budget /= 4;
  for (Index point = 0; point < surface_.moving_points && budget_ > 0; ++point) {
    drift_[point] = norm(points[point] - found_at_[point]);
    room = std::min(room, budget_ - drift_[point]);
  }
  if (room >= std::min(longest, 0.7 * budget) && budget >= budget_) return room;
  budget_ = budget;
  found_at_ = points;
  drift_.assign(points.size(), 0.0);
  detectors_.try_emplace(budget, surface_, kept_ * range_ + 2 * budget)
      .first->second.find_active_pairs(points, pairs_);
  std::erase_if(pairs_, [](const ActivePair& active) { return active.pair.kind == Pair::Kind::vertex_wall; });
  return budget;
}

double DivisionPlanes::truncate(FilterScope scope, const Field& from, Field& to, const Field& from_points,
                                Field& to_points, std::vector<Impact>& impacts) {
  impacts.clear();
  if (!std::ranges::all_of(to_points, is_finite)) return 1;
  Move move(*this, scope, from, to, from_points, to_points);
  std::vector<Pair> cutting;
  for (int round = 0, cut_rounds = 0;
       round < most_rounds && cut_rounds <= surface_.model.contact.final_rounds; ++round) {
    const double longest = move.longest(),
                 pace = longest > 0 ? std::min(1.0, room_at(move.points, longest) / longest) : 1;
    cutting = move.advance(pace);
    if (cutting.empty() && pace == 1) break;
    cut_rounds += int(!cutting.empty());
  }
  const double least = move.finish(from, to, to_points);
  keep_distinct(cutting);
  for (const Pair& pair : cutting) impacts.push_back({pair, 1, separation(surface_, pair, to_points)});
  return least;
}

}  // namespace lissom
