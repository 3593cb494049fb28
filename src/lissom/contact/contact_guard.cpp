// The part of `Contact` that guards moves, and learns from what they hit.
#include "lissom/contact/contact.hpp"
#include "lissom/contact/division_planes.hpp"

namespace lissom {
namespace {

// A pair that is hit at this share of the range stops under any restraint, well clear of rounding.
constexpr double shut = 1e-7;

// Moves that each keep enough of a gap to be no hit could still wear it down to rounding. These are the pairs
// that have less than `least_gap` left, and would lose more.
std::vector<Hit> worn_gaps(const ContactSurface& surface, std::span<const Touch> touches, double least_gap,
                           const Field& to) {
  std::vector<Hit> hits;
  for (const auto& [pair, apart] : touches) {
    if (apart.gap < least_gap && separation(surface, pair, to).gap < apart.gap)
      hits.push_back({pair, 0, apart});
  }
  return hits;
}

}  // namespace

// How much a collider has widened the gap of a hit, between its time and where the guard left the collider.
double Contact::collider_opening(const Hit& hit, const Field& proposed) const {
  const auto onward = [&](Index point) {
    return dot(hit.separation.normal,
               to_[point] - from_[point] - hit.time * (proposed[point] - from_[point]));
  };
  if (hit.pair.kind == Pair::Kind::vertex_wall) {
    const Index origin = surface_.objects[hit.pair.wall].pose_points;
    return origin < 0 ? 0 : -onward(origin);
  }
  double opening = 0;
  for (int i = 0; i < 4; ++i) {
    if (!surface_.is_vertex(hit.pair.points[i]))
      opening += hit.separation.weights[i] * onward(hit.pair.points[i]);
  }
  return opening;
}

void Contact::expect_hits(const Field& proposed) {
  std::erase_if(expected_, [&](const Expected& expected) {
    return expected.age == 0 && std::ranges::binary_search(hits_, expected.pair, {}, &Hit::pair);
  });
  // What a point meets after its first hit lies beyond a surface that it will not pass.
  std::vector<double> first_hit(from_.size(), forever);
  for (const Hit& hit : hits_) {
    for (const Index point : hit.pair.points) first_hit[point] = std::min(first_hit[point], hit.time);
  }
  for (const Hit& hit : hits_) {
    const auto& [pair, time, separation] = hit;
    if (std::ranges::none_of(pair.points, [&](Index point) { return first_hit[point] == hit.time; }))
      continue;
    Link link = link_of(pair, separation, from_);
    for (int i = 0; i < 4; ++i) {
      const Index point = pair.points[i];
      if (surface_.is_vertex(point))
        link.origin += time * separation.weights[i] * (proposed[point] - from_[point]);
    }
    link.gap += collider_opening(hit, proposed);
    expected_.push_back({pair, link, 0});
  }
}

double Contact::guard(const Field& from, Field& to, Restraint restraint, double collider_share) {
  const bool is_first_move = has_barrier() && !grips_.empty() && followed_.empty() && proposed_length_ == 0;
  if (is_first_move) find_touches(from);
  surface_.gather(from, from_);
  surface_.gather(to, to_);
  const auto colliders = to_.begin() + surface_.vertex_of.size();
  const bool moves_colliders = collider_share > 0 && surface_.collider_points != collider_goals_;
  if (moves_colliders) {
    for (std::size_t i = 0; i < collider_goals_.size(); ++i)
      colliders[i] = collider_goals_[i] - (1 - collider_share) * (collider_goals_[i] - colliders[i]);
    expected_.clear();
  }
  const Field proposed = to_;
  std::vector<Hit> hits;
  double least = 1;
  if (planes_) {
    least = planes_->truncate(restraint, from, to, from_, to_, hits);
  } else if (!samples_) {
    std::vector<double> shares;
    guard_move(surface_, detector_, restraint, 1 - surface_.model.contact.gap_share, from_, to_, hits, shares,
               (restraint == Restraint::points ? tight : shut) * scales_.range());
    std::vector<Hit> worn = worn_gaps(surface_, is_first_move ? touches_ : followed_,
                                      has_barrier() ? 0.1 * shut * scales_.range() : -forever, to_);
    if (!worn.empty()) {
      hits = std::move(worn);
      to = from;
      to_ = from_;
      least = 0;
    } else if (!hits.empty()) {
      hold_back(shares, restraint, from, to);
      least = std::ranges::min(shares);
    }
  }
  for (Index point = 0; surface_.is_vertex(point); ++point) {
    proposed_length_ += norm(proposed[point] - from_[point]);
    if (least < 1) cut_length_ += norm(proposed[point] - to_[point]);
  }
  if (moves_colliders) surface_.collider_points.assign(colliders, to_.end());
  if (hits.empty()) return least;
  hits_ = std::move(hits);
  expect_hits(planes_ ? to_ : proposed);
  return least;
}

// Where a whole part, rigid or carrier is held back, its interior is too.
void Contact::hold_back(std::span<const double> shares, Restraint restraint, const Field& from,
                        Field& to) const {
  const Model& model = surface_.model;
  std::vector<double> of_part(topology_.parts.size(), 1.0),
      of_block(model.rigids.size() + model.carriers.size(), 1.0);
  for (std::size_t point = 0; point < surface_.vertex_of.size(); ++point) {
    if (restraint != Restraint::points) of_part[topology_.part_of[surface_.vertex_of[point]]] = shares[point];
    if (surface_.block_of[point] >= 0) of_block[surface_.block_of[point]] = shares[point];
  }
  parallel_for(to.size(), light_grain, [&](std::size_t vertex) {
    const Index point = point_of_[vertex], block = topology_.block_of(model, Index(vertex));
    const double share = point >= 0
                             ? shares[point]
                             : std::min(of_part[topology_.part_of[vertex]], block >= 0 ? of_block[block] : 1);
    if (share < 1) to[vertex] = share > 0 ? from[vertex] + share * (to[vertex] - from[vertex]) : from[vertex];
  });
}

bool Contact::is_clear(const Field& from, const Field& to) {
  surface_.gather(from, from_);
  surface_.gather(to, to_);
  std::vector<Hit> hits;
  detector_.find_hits(from_, to_, 0.5, hits);
  return hits.empty();
}

std::vector<Hit> Contact::crossings(const Field& position) {
  surface_.gather(position, to_);
  std::vector<Hit> hits;
  detector_.find_hits(start_, to_, 0, hits);
  return hits;
}

}  // namespace lissom
