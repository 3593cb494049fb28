// The part of `Contact` that filters moves, and learns from what they hit.
#include "lissom/contact/contact.hpp"
#include "lissom/contact/division_planes.hpp"

namespace lissom {
namespace {

// A pair that is hit at this fraction of the range stops under any scope, well clear of rounding.
constexpr double shut = 1e-7;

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
    expected_.push_back({pair, constraint, 0});
  }
}

double Contact::filter_step(const Field& from, Field& to, FilterScope scope, double collider_fraction) {
  const bool is_first_move =
      has_barrier() && !friction_states_.empty() && lagged_.empty() && proposed_length_ == 0;
  if (is_first_move) find_active_pairs(from);
  surface_.gather(from, from_);
  surface_.gather(to, to_);
  const auto colliders = to_.begin() + surface_.vertex_of.size();
  const bool moves_colliders = collider_fraction > 0 && surface_.collider_points != collider_goals_;
  if (moves_colliders) {
    for (std::size_t i = 0; i < collider_goals_.size(); ++i)
      colliders[i] = collider_goals_[i] - (1 - collider_fraction) * (collider_goals_[i] - colliders[i]);
    expected_.clear();
  }
  const Field proposed = to_;
  std::vector<Impact> impacts;
  double least = 1;
  if (planes_) {
    least = planes_->truncate(scope, from, to, from_, to_, impacts);
  } else if (!samples_) {
    std::vector<double> shares;
    filter_move(surface_, detector_, scope, 1 - surface_.model.contact.gap_fraction, from_, to_, impacts,
                shares, (scope == FilterScope::points ? tight : shut) * scales_.range());
    std::vector<Impact> worn = worn_gaps(surface_, is_first_move ? active_pairs_ : lagged_,
                                         has_barrier() ? 0.1 * shut * scales_.range() : -forever, to_);
    if (!worn.empty()) {
      impacts = std::move(worn);
      to = from;
      to_ = from_;
      least = 0;
    } else if (!impacts.empty()) {
      hold_back(shares, scope, from, to);
      least = std::ranges::min(shares);
    }
  }
  for (Index point = 0; surface_.is_vertex(point); ++point) {
    proposed_length_ += norm(proposed[point] - from_[point]);
    if (least < 1) cut_length_ += norm(proposed[point] - to_[point]);
  }
  if (moves_colliders) surface_.collider_points.assign(colliders, to_.end());
  if (impacts.empty()) return least;
  impacts_ = std::move(impacts);
  expect_impacts(planes_ ? to_ : proposed);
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
  std::vector<Impact> impacts;
  detector_.find_impacts(from_, to_, 0.5, impacts);
  return impacts.empty();
}

std::vector<Impact> Contact::crossings(const Field& position) {
  surface_.gather(position, to_);
  std::vector<Impact> impacts;
  detector_.find_impacts(start_, to_, 0, impacts);
  return impacts;
}

}  // namespace lissom
