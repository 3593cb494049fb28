// The part of `Contact` that filters moves, and learns from what they hit.
#include "lissom/contact/contact.hpp"

#include <map>

namespace lissom {
namespace {

// A pair that is hit at this fraction of the range stops under any scope, well clear of rounding.
constexpr double shut = 1e-7;

// A path passes through an object if it goes deeper than this fraction of the narrower one's width, and
// clean through beyond this one of both widths.
constexpr double past_sliding = 0.25, clean_through = 0.5;
constexpr double widest_spread = 3;  // of an object's points' moves, in its size; a half turn has 2
// A stretched law is soft. If it has not kept a pair from being hit again, the next is stiffer by the
// first factor, up to the second in all.
constexpr double stiffening = 10, most_stiffening = 1e4;

// Moves that each keep enough of a gap to be no impact could still wear it down to rounding. These are the
// pairs that have less than `least_gap` left, and would lose more.
std::vector<Impact> worn_gaps(const ContactSurface& surface, std::span<const ActivePair> active_pairs,
                              double least_gap, const Field& to) {
  std::vector<Impact> impacts;
  for (const auto& [pair, apart] : active_pairs) {
    if (apart.gap < least_gap && separation(surface, pair, to).gap < apart.gap)
      impacts.push_back({pair, 0, apart});
  }
  return impacts;
}

}  // namespace

// How much a collider has widened the gap of an impact, between its time and where the filter left the
// collider.
double Contact::collider_opening(const Impact& impact, const Field& proposed) const {
  const auto onward = [&](Index point) {
    return dot(impact.separation.normal,
               to_[point] - from_[point] - impact.time * (proposed[point] - from_[point]));
  };
  if (impact.pair.kind == Pair::Kind::vertex_wall) {
    const Index origin = surface_.objects[impact.pair.wall].pose_points;
    return origin < 0 ? 0 : -onward(origin);
  }
  double opening = 0;
  for (int i = 0; i < 4; ++i) {
    if (!surface_.is_vertex(impact.pair.points[i]))
      opening += impact.separation.weights[i] * onward(impact.pair.points[i]);
  }
  return opening;
}

void Contact::expect_impacts(const Field& proposed) {
  std::erase_if(expected_, [&](const Expected& expected) {
    return expected.age == 0 && std::ranges::binary_search(impacts_, expected.pair, {}, &Impact::pair);
  });
  std::map<Pair, double> stiffest;
  for (const auto& [pair, constraint, age] : expected_) {
    if (constraint.barrier.is_steep) stiffest[pair] = constraint.barrier.force;
  }
  // What a point meets after its first impact lies beyond a surface that it will not pass.
  std::vector<double> first_impact(from_.size(), forever);
  for (const Impact& impact : impacts_) {
    for (const Index point : impact.pair.points)
      first_impact[point] = std::min(first_impact[point], impact.time);
  }
  for (const Impact& impact : impacts_) {
    const auto& [pair, time, separation] = impact;
    if (std::ranges::none_of(pair.points, [&](Index point) { return first_impact[point] == impact.time; }))
      continue;
    Constraint constraint = constraint_of(pair, separation, from_);
    for (int i = 0; i < 4; ++i) {
      const Index point = pair.points[i];
      if (surface_.is_vertex(point))
        constraint.origin += time * separation.weights[i] * (proposed[point] - from_[point]);
    }
    constraint.gap += collider_opening(impact, proposed);
    double& force = constraint.barrier.force;
    if (const auto last = stiffest.find(pair); last != stiffest.end())
      force = std::clamp(stiffening * last->second, force, most_stiffening * force);
    expected_.push_back({pair, constraint, 0});
  }
}

double Contact::shorten(FilterScope scope, const Field& from, Field& to, std::vector<Impact>& impacts) {
  const std::span<const ActivePair> near = guarded_pairs(from);
  move_to_guarded(guarded_from_ = from_);
  move_to_guarded(guarded_to_ = to_);
  std::vector<double> shares;
  filter_move(guarded(), detector(), scope, 1 - surface_.model.contact.gap_fraction, guarded_from_,
              guarded_to_, impacts, shares, (scope == FilterScope::points ? tight : shut) * room());
  if (std::vector<Impact> worn = worn_gaps(guarded(), near, 0.1 * shut * room(), guarded_to_);
      !worn.empty()) {
    impacts = std::move(worn);
    to = from;
    to_ = from_;
    return 0;
  }
  if (impacts.empty()) return 1;
  for (std::size_t point = 0; point < shares.size(); ++point) {
    if (shares[point] < 1)
      to_[point] =
          shares[point] > 0 ? from_[point] + shares[point] * (to_[point] - from_[point]) : from_[point];
  }
  hold_back(shares, scope, from, to);
  return std::ranges::min(shares);
}

// A move that tears an object apart is the sign of a solve that has gone astray, and its sweep would meet
// every pair. Returns the fraction that is left of it.
double Contact::rein_in(const Field& from, Field& to) {
  std::vector<Bounds> moves(surface_.objects.size());
  for (Index point = 0; surface_.is_vertex(point); ++point)
    moves[surface_.object_of[point]].include(to_[point] - from_[point]);
  double fraction = 1;
  for (Index object = 0; object < topology_.pieces.size(); ++object) {
    if (const double spread = norm(moves[object].size());
        spread > widest_spread * sizes_[object] && spread < forever)
      fraction = std::min(fraction, widest_spread * sizes_[object] / spread);
  }
  if (fraction == 1) return 1;
  for (std::size_t vertex = 0; vertex < to.size(); ++vertex)
    to[vertex] = from[vertex] + fraction * (to[vertex] - from[vertex]);
  surface_.gather(to, to_);
  return fraction;
}

double Contact::filter_step(const Field& from, Field& to, FilterScope scope, double collider_fraction) {
  surface_.gather(from, from_);
  surface_.gather(to, to_);
  const double reined = collider_fraction == 0 ? rein_in(from, to) : 1;
  const auto colliders = to_.begin() + surface_.vertex_of.size();
  const bool moves_colliders = collider_fraction > 0 && surface_.collider_points != collider_goals_;
  if (moves_colliders) {
    for (std::size_t i = 0; i < collider_goals_.size(); ++i)
      colliders[i] = collider_goals_[i] - (1 - collider_fraction) * (collider_goals_[i] - colliders[i]);
    expected_.clear();
  }
  const Field proposed = to_;
  std::vector<Impact> impacts;
  const double least = reined * shorten(scope, from, to, impacts);
  for (Index point = 0; surface_.is_vertex(point); ++point) {
    proposed_length_ += norm(proposed[point] - from_[point]);
    if (least < 1) cut_length_ += norm(proposed[point] - to_[point]);
  }
  if (moves_colliders) surface_.collider_points.assign(to_.begin() + surface_.vertex_of.size(), to_.end());
  if (impacts.empty()) return least;
  impacts_ = std::move(impacts);
  if (collider_fraction == 1) passing_ = passing_among(impacts_, from_, proposed, true);
  expect_impacts(surface_.model.contact.guard == Guard::planes ? to_ : proposed);
  return least;
}

// Where a whole part, rigid or carrier is held back, its interior is too.
void Contact::hold_back(std::span<const double> shares, FilterScope scope, const Field& from,
                        Field& to) const {
  const Model& model = surface_.model;
  std::vector<double> of_part(topology_.parts.size(), 1.0),
      of_block(model.rigids.size() + model.carriers.size(), 1.0);
  for (std::size_t point = 0; point < surface_.vertex_of.size(); ++point) {
    if (scope != FilterScope::points) of_part[topology_.part_of[surface_.vertex_of[point]]] = shares[point];
    if (surface_.block_of[point] >= 0) of_block[surface_.block_of[point]] = shares[point];
  }
  parallel_for(to.size(), light_grain, [&](std::size_t vertex) {
    const Index point = point_of_[vertex], block = topology_.block_of(model, Index(vertex));
    const double fraction =
        point >= 0 ? shares[point]
                   : std::min(of_part[topology_.part_of[vertex]], block >= 0 ? of_block[block] : 1);
    if (fraction < 1)
      to[vertex] = fraction > 0 ? from[vertex] + fraction * (to[vertex] - from[vertex]) : from[vertex];
  });
}

bool Contact::is_clear(const Field& from, const Field& to) {
  surface_.gather(from, from_);
  surface_.gather(to, to_);
  move_to_guarded(from_);
  move_to_guarded(to_);
  std::vector<Impact> impacts;
  detector().find_impacts(from_, to_, 0.5, impacts);
  return impacts.empty();
}

Field Contact::points_at_goals(const Field& position) const {
  Field points;
  surface_.gather(position, points);
  std::ranges::copy(collider_goals_, points.begin() + surface_.vertex_of.size());
  return points;
}

Contact::Pushes Contact::pushes(const Field& position, const Field& goal) {
  surface_.gather(position, from_);
  to_ = points_at_goals(goal);
  Field pushes(topology_.parts.size()), travels(pushes.size());
  const auto add_travel = [&](const Pair& pair) {
    const auto [body, tool] = std::ranges::minmax(objects_of(surface_, pair));
    const Index origin = surface_.objects[tool].pose_points;
    if (origin >= 0 && to_[origin] != from_[origin])
      travels[surface_.objects[body].group] = to_[origin] - from_[origin];
  };
  for (const ActivePair& active : lagged_) add_travel(active.pair);
  for (const auto& [pair, time, apart] : impacts_) {
    const auto [first, second] = objects_of(surface_, pair);
    add_travel(pair);
    double depth = 0;
    for (int i = 0; i < pair.count(); ++i)
      depth -= apart.weights[i] * dot(apart.normal, to_[pair.points[i]] - from_[pair.points[i]]);
    if (const Index origin = surface_.objects[second].pose_points; pair.count() == 1 && origin >= 0)
      depth += dot(apart.normal, to_[origin] - from_[origin]);
    for (const auto& [object, sign] : {std::pair(first, 1.0), std::pair(second, -1.0)}) {
      const Index part = surface_.objects[object].group;
      if (part < Index(pushes.size()) && depth > norm(pushes[part]))
        pushes[part] = sign * depth * apart.normal;
    }
  }
  return {pushes, travels};
}

// A chord of a slide enters a surface at a slant, and not far. Nothing goes round a wall.
std::optional<Pair> Contact::passing_among(std::span<const Impact> impacts, const Field& from,
                                           const Field& to, bool is_clean) const {
  for (const auto& [pair, time, apart] : impacts) {
    const auto [first, second] = objects_of(surface_, pair);
    if (pair.kind == Pair::Kind::vertex_wall || first == second) continue;
    Vec3 left;
    for (int i = 0; i < 4; ++i)
      left += (1 - time) * apart.weights[i] * (to[pair.points[i]] - from[pair.points[i]]);
    const double depth = -dot(apart.normal, left);
    const double least = is_clean ? clean_through * (widths_[first] + widths_[second])
                                  : past_sliding * std::min(widths_[first], widths_[second]);
    if (depth > std::max(least, norm(left) / 2)) return pair;
  }
  return {};
}

std::optional<Pair> Contact::passing_to(const Field& position) {
  surface_.gather(position, to_);
  Bounds moves;
  for (Index point = 0; point < surface_.moving_points; ++point) moves.include(to_[point] - start_[point]);
  moves.include({});
  double narrowest = forever;
  for (const double width : widths_) narrowest = std::min(narrowest, width > 0 ? width : forever);
  if (norm(moves.size()) < past_sliding * narrowest) return {};
  return passing_among(impacts_on_way_to(to_), start_, to_, false);
}

std::vector<Impact> Contact::impacts_on_way_to(const Field& points) {
  std::vector<Impact> impacts;
  detector().find_impacts(start_, points, 0, impacts);
  return impacts;
}

}  // namespace lissom
