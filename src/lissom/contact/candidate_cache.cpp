#include "lissom/contact/candidate_cache.hpp"

#include "lissom/contact/close_boxes.hpp"
#include "lissom/contact/narrow_phase.hpp"

namespace lissom {
namespace {

// The width beyond the range, in edge lengths. A cache starts narrow, and widens if it does not last.
constexpr double first_width = 0.15, later_width = 0.5;

// The fraction of the width that the patches drift before they are compared with the snapshot again.
constexpr double stale_fraction = 0.25;

double range_for(double range, double rest_fraction, double rest_gap) {
  return rest_fraction < forever ? std::min(range, rest_fraction * rest_gap) : range;
}

double distance_along(const Vec3& direction, const Pair& pair, const Field& points) {
  return distance_along(direction, primitives_of(pair), stencil_of(pair, points));
}

}  // namespace

void CandidateCache::add(const Query& query, std::vector<ActivePair>& active_pairs) {
  test_close(query, query.rest_fraction, [&](Candidate& candidate) {
    const Pair& pair = candidate.pair;
    if (query.screen != nullptr &&
        query.screen->drops(
            pair,
            {candidate.bound - drift_, candidate.normal, {}, candidate.rest_gap, candidate.most_radius}))
      return;
    Separation apart =
        less_radius(closest(primitives_of(pair), stencil_of(pair, query.path.to)), candidate.radius);
    candidate.normal = apart.normal;
    candidate.bound = stored(apart.gap);
    apart.rest_gap = candidate.rest_gap;
    apart.most_radius = candidate.most_radius;
    if (apart.gap < range_for(query.range, query.rest_fraction, apart.rest_gap))
      active_pairs.push_back({pair, apart});
  });
}

void CandidateCache::add(const Query& query, std::vector<Impact>& impacts) {
  test_close(query, forever, [&](Candidate& candidate) {
    const Pair& pair = candidate.pair;
    const Closest start = closest(primitives_of(pair), stencil_of(pair, query.path.from));
    candidate.normal = start.normal;
    const double least = bound_along_normal(candidate, query.path);
    candidate.bound = stored(least);
    if (least > query.above(query.kept * std::clamp(start.distance - candidate.radius, 0.0, query.range)))
      return;
    const auto impact =
        impact_of(query.surface, pair, query.path.from, query.path.to, query.kept, query.range);
    if (impact) impacts.push_back(*impact);
  });
}

// Calls `test` for the candidates that three bounds, each dearer than the last, all fail to rule out.
template <class Test>
void CandidateCache::test_close(const Query& query, double rest_fraction, const Test& test) {
  renew(query);
  const double gap = query.gap_of_interest(), level = gap + drift_;
  // Those just beyond the level get bounds of their own too, or the next small drift would wake the cache.
  const double ample = level + query.range;
  least_bound_ = others_bound_;
  for (Candidate& candidate : candidates_) {
    const double by_shape = bound_by_shape(candidate.distance);
    if (by_shape > ample) {
      least_bound_ = std::min(least_bound_, by_shape);
      break;
    }
    const double own_level =
        level - (query.range - range_for(query.range, rest_fraction, candidate.rest_gap));
    if (!(candidate.bound > own_level)) {
      candidate.bound = stored(bound_along_normal(candidate, query.path));
      if (!(candidate.bound > own_level) && admit(query, candidate)) test(candidate);
    }
    least_bound_ = std::min(least_bound_, candidate.bound);
  }
}

// Looks at the rest shape, once. A joined pair is put out of reach for good.
bool CandidateCache::admit(const Query& query, Candidate& candidate) {
  if (candidate.is_tested) return true;
  candidate.is_tested = true;
  if (is_joined(query.surface, candidate.pair)) {
    candidate.bound = forever;
    return false;
  }
  candidate.most_radius = most_radius_of(query.surface, candidate.pair);
  candidate.radius = std::min(candidate.radius, candidate.most_radius);
  candidate.rest_gap = rest_gap_of(query.surface, candidate.pair);
  return true;
}

double CandidateCache::bound_along_normal(const Candidate& candidate, const Path& path) {
  const double end = distance_along(candidate.normal, candidate.pair, path.to);
  if (path.is_still()) return end - candidate.radius;
  return std::min(end, distance_along(candidate.normal, candidate.pair, path.from)) - candidate.radius;
}

// Makes sure that the candidates are complete.
void CandidateCache::renew(const Query& query) {
  const auto is_complete = [&] { return others_bound_ - drift_ > query.gap_of_interest(); };
  if (width_ > 0 && (drift_ >= stale_at_ || !is_complete())) compare(query);
  if (!is_complete()) detect(query);
}

void CandidateCache::compare(const Query& query) {
  const Distortion change = snapshot_.distortion(*first_, *second_, query.path);
  scale_ = change.scale;
  offset_ = drift_ - change.spread - radius_;
  others_bound_ = std::max(others_bound_, bound_by_shape(width_));
  stale_at_ = drift_ + stale_fraction * (width_ - radius_) - (change.spread - change.end_spread);
}

void CandidateCache::detect(const Query& query) {
  const Patch &first = *first_, &second = *second_;
  const double fraction = width_ == 0 ? first_width : later_width;
  const double gap = query.narrowest_margin() + fraction * std::min(first.edge_length, second.edge_length);
  width_ = gap + radius_;
  drift_ = 0;
  others_bound_ = gap;

  candidates_.clear();
  for (const Pair& pair : close_boxes(first, second, query.path, width_)) consider(query, pair);
  std::ranges::sort(candidates_, {}, &Candidate::distance);
  snapshot_.take(first, second, query.path.to);
  compare(query);
}

void CandidateCache::consider(const Query& query, const Pair& pair) {
  const Closest end = closest(primitives_of(pair), stencil_of(pair, query.path.to));
  double least = end.distance;
  if (!query.path.is_still()) {
    least = std::min(distance_along(end.normal, pair, query.path.from),
                     distance_along(end.normal, pair, query.path.to));
  }
  if (least > width_) return;
  candidates_.push_back({pair, std::min(end.distance, width_), stored(least - radius_), end.normal, radius_});
}

}  // namespace lissom
