#include "lissom/contact/contact.hpp"

#include "lissom/contact/mollifier.hpp"

namespace lissom {
namespace {

decltype(Grip::pair) key_of(const Pair& pair) {
  const auto& [a, b, c, d] = pair.points;
  return {Index(pair.kind), a, b, c, d, pair.wall};
}

}  // namespace

Contact::Contact(const Model& model, const Topology& topology)
    : topology_(topology),
      surface_(model, topology),
      point_of_(model.rest.size(), -1),
      scales_(surface_, topology),
      detector_(surface_, 2 * scales_.range()) {
  for (Index point = 0; point < Index(surface_.vertex_of.size()); ++point)
    point_of_[surface_.vertex_of[point]] = point;
}

void Contact::begin_step(const Field& start, std::span<const Grip> grips) {
  surface_.gather(start, start_);
  grips_.assign(grips.begin(), grips.end());
  followed_.clear();
  links_.clear();
  loose_forces_.clear();
  expected_.clear();
}

void Contact::find_touches(const Field& position) {
  surface_.gather(position, to_);
  if (to_ == points_) return;
  points_.swap(to_);
  detector_.find_touches(points_, touches_);
  near_.clear();
  std::erase_if(touches_, [&](const Touch& touch) {
    const double ranges = touch.separation.gap / scales_.range_of(touch.pair);
    if (ranges >= 1 && ranges < 0.95 * 2) near_.push_back(touch);
    return ranges >= 1;
  });
}

double Contact::rub(const Field& position, double sign, Field& gradient) const {
  double energy = 0;
  for (const Link& link : links_) {
    if (link.friction.limit == 0) continue;
    const Response response = link.rubbing<false>(link.slip_at(link.offset_at(position)));
    for (int i = 0; i < link.count; ++i)
      gradient[link.vertices[i]] += sign * link.weights[i] * response.gradient;
    energy += response.energy;
  }
  return sign * energy;
}

double Contact::evaluate(const Field& position, Field& gradient) {
  find_touches(position);
  double energy = rub(position, 1, gradient);
  for (const auto& [pair, separation] : touches_) {
    if (!(separation.gap > 0)) return forever;
    const Curve curve = scales_.barrier_of(pair).at(separation.gap);
    const Mollifier mollifier(surface_, pair, points_);
    energy += mollifier.value * curve.value;
    for (int i = 0; i < 4; ++i) {
      if (pair.points[i] >= Index(surface_.vertex_of.size())) continue;
      gradient[surface_.vertex_of[pair.points[i]]] +=
          mollifier.value * curve.slope * separation.weights[i] * separation.normal +
          curve.value * mollifier.gradient[i];
    }
  }
  return energy;
}

Link Contact::link_of(const Pair& pair, const Separation& separation, const Field& points) const {
  Link link{.normal = separation.normal, .gap = separation.gap, .barrier = scales_.barrier_of(pair)};
  link.least_gap = 0.02 * std::min(link.gap, link.barrier.range);
  for (int i = 0; i < 4; ++i) {
    if (separation.weights[i] == 0 || pair.points[i] >= Index(surface_.vertex_of.size())) continue;
    link.vertices[link.count] = surface_.vertex_of[pair.points[i]];
    link.weights[link.count++] = separation.weights[i];
    link.origin += separation.weights[i] * points[pair.points[i]];
  }
  return link;
}

void Contact::add_link(const Pair& pair, Link link, const Separation& separation) {
  link.coefficient = scales_.friction_of(pair);
  link.friction = {-link.coefficient * link.barrier.at(link.gap).slope, scales_.give()};
  if (link.coefficient > 0) {
    const auto grip = std::ranges::lower_bound(grips_, key_of(pair), {}, &Grip::pair);
    Vec3 moved = grip != grips_.end() && grip->pair == key_of(pair) ? grip->slip : Vec3();
    for (int i = 0; i < 4; ++i)
      moved += separation.weights[i] * (points_[pair.points[i]] - start_[pair.points[i]]);
    link.slip = link.slip_at(moved);
    const auto last = std::lower_bound(last_limits_.begin(), last_limits_.end(), std::pair(pair, 0.0));
    link.last_limit = last != last_limits_.end() && last->first == pair ? last->second : link.friction.limit;
  }
  links_.push_back(link);
  linked_.push_back(pair);
}

double Contact::follow(const Field& position, Field& gradient) {
  find_touches(position);
  const double removed = rub(position, -1, gradient);
  last_limits_.clear();
  for (std::size_t i = 0; i < links_.size(); ++i) {
    if (links_[i].coefficient > 0) last_limits_.emplace_back(linked_[i], links_[i].friction.limit);
  }
  std::sort(last_limits_.begin(), last_limits_.end());
  followed_ = touches_;
  links_.clear();
  linked_.clear();
  loose_forces_.clear();
  const auto add = [&](const Touch& touch) {
    Link link = link_of(touch.pair, touch.separation, points_);
    const Mollifier mollifier(surface_, touch.pair, points_);
    for (int i = 0; i < 4 && mollifier.value < 1 && link.gap < link.barrier.range; ++i) {
      if (touch.pair.points[i] >= Index(surface_.vertex_of.size())) continue;
      loose_forces_.emplace_back(surface_.vertex_of[touch.pair.points[i]],
                                 -link.barrier.at(link.gap).value * mollifier.gradient[i]);
    }
    link.barrier.force *= mollifier.value;
    add_link(touch.pair, link, touch.separation);
  };
  std::ranges::for_each(followed_, add);
  std::ranges::for_each(near_, add);
  link_expected();
  return removed + rub(position, 1, gradient);
}

double Contact::set_limits(std::span<const double> limits, const Field& position, Field& gradient) {
  const double removed = rub(position, -1, gradient);
  for (std::size_t i = 0; i < links_.size(); ++i) links_[i].friction.limit = limits[i];
  return removed + rub(position, 1, gradient);
}

// An expected link has the geometry of the moment of its hit, and is of use while it exerts no force here.
void Contact::link_expected() {
  for (Expected& expected : expected_) ++expected.age;
  std::erase_if(expected_, [](const Expected& expected) { return expected.age > 3; });
  for (const Expected& expected : expected_) {
    Link link = expected.link;
    Vec3 here;
    for (int i = 0; i < link.count; ++i) here += link.weights[i] * points_[point_of_[link.vertices[i]]];
    link.gap = link.gap_at(here - link.origin);
    link.origin = here;
    const auto is_among = [&](const auto& touches) {
      return std::ranges::binary_search(touches, expected.pair, {}, &Touch::pair);
    };
    if (link.gap >= link.barrier.range && !is_among(followed_) && !is_among(near_))
      add_link(expected.pair, link, expected.separation);
  }
}

void Contact::expect_hits(const Field& proposed) {
  std::erase_if(expected_, [&](const Expected& expected) {
    return std::ranges::binary_search(hits_, expected.pair, {}, &Hit::pair);
  });
  for (const auto& [pair, time, separation] : hits_) {
    Link link = link_of(pair, separation, from_);
    for (int i = 0; i < 4; ++i) {
      link.origin += time * separation.weights[i] * (proposed[pair.points[i]] - from_[pair.points[i]]);
    }
    link.least_gap = 0.02 * link.barrier.range;
    expected_.push_back({pair, link, separation, 0});
  }
}

double Contact::guard(const Field& from, Field& to, Restraint restraint) {
  surface_.gather(from, from_);
  surface_.gather(to, to_);
  std::vector<Hit> hits;
  std::vector<double> shares;
  guard_move(surface_, detector_, restraint, 1 - surface_.model.contact.gap_share, from_, to_, hits, shares,
             restraint == Restraint::points ? least_gap_ : 0);
  if (hits.empty()) return 1;
  hits_ = std::move(hits);
  surface_.gather(to, to_);
  expect_hits(to_);

  // Where a whole object is held back, its interior is too.
  std::vector<double> part_shares(topology_.parts.size(), 1.0);
  if (restraint != Restraint::points) {
    for (std::size_t point = 0; point < surface_.vertex_of.size(); ++point)
      part_shares[surface_.object_of[point]] = shares[point];
  }
  parallel_for(to.size(), light_grain, [&](std::size_t vertex) {
    const Index point = point_of_[vertex];
    const double share = point >= 0 ? shares[point] : part_shares[topology_.part_of[vertex]];
    if (share < 1) to[vertex] = share > 0 ? from[vertex] + share * (to[vertex] - from[vertex]) : from[vertex];
  });
  return *std::ranges::min_element(shares);
}

bool Contact::knows(const Grip& grip) const {
  const auto is_point = [&](Index point) { return point >= 0 && point < Index(surface_.rest.size()); };
  return std::all_of(grip.pair.begin() + 1, grip.pair.end() - 1, is_point) &&
         (Pair::Kind(grip.pair[0]) != Pair::Kind::vertex_wall ||
          std::ranges::count(surface_.walls, grip.pair[5]) > 0);
}

std::array<Index, 2> Contact::objects_in(const Grip& grip) const {
  const auto& [kind, a, b, c, d, wall] = grip.pair;
  return objects_of(surface_, {Pair::Kind(kind), {a, b, c, d}, wall});
}

std::vector<Grip> Contact::grips() const {
  std::vector<Grip> grips;
  for (std::size_t i = 0; i < followed_.size(); ++i) {
    const Link& link = links_[i];
    grips.push_back({key_of(followed_[i].pair),
                     link.friction.give / std::max(norm(link.slip), link.friction.give) * link.slip});
  }
  return grips;
}

}  // namespace lissom
