#include "lissom/contact/candidate_cache.hpp"

#include "lissom/contact/narrow_phase.hpp"

namespace lissom {
namespace {

// The width beyond the range, in edge lengths. A cache starts narrow, and widens if it does not last.
constexpr double first_width = 0.15, later_width = 0.5;

// The fraction of the width that the patches drift before they are compared with the snapshot again.
constexpr double stale_fraction = 0.25;

}  // namespace

CandidateCache::CandidateCache(const ContactSurface& surface, const Patch& first, const Patch& second)
    : first_(&first), second_(&second) {
  const ContactSurface::Object &one = surface.objects[first.object], &other = surface.objects[second.object];
  radius_ = one.radius + other.radius;
  reach_ = one.reach + other.reach;
  skin_ = one.skin + other.skin;
}

void CandidateCache::add(const Query& query, std::vector<ActivePair>& active_pairs) {
  const auto measure = [&](PairBlock& block) -> const PairBlock::Column& {
    query.kernels.measure(block, query.path.to.data());
    return block.distance;
  };
  test_close(query, measure,
             [&](const Pair& pair, const Candidate& candidate, const PairBlock& block, int i) {
               Separation apart = less_radius(block.nearest(i), radius_of(candidate));
               apart.rest_gap = candidate.rest_gap;
               apart.most_radius = candidate.most_radius;
               if (apart.gap < range_of(query, candidate) &&
                   (query.screen == nullptr || !query.screen->drops(pair, apart)))
                 active_pairs.push_back({pair, apart});
             });
}

void CandidateCache::add(const Query& query, Suspects& suspects) {
  const auto measure = [&](PairBlock& block) -> const PairBlock::Column& {
    query.kernels.bound(block, query.path.from.data(), query.path.to.data(),
                        query.gap_of_interest() + radius_);
    return block.bound;
  };
  test_close(query, measure,
             [&](const Pair& pair, const Candidate& candidate, const PairBlock& block, int i) {
               const double radius = radius_of(candidate),
                            start = std::clamp(block.distance[i] - radius, 0.0, query.range);
               if (!(block.bound[i] - radius > query.above(query.kept * start)))
                 suspects.add(pair, radius, query.range);
             });
}

// Where a bound has run out, `measure` gives a new one on the distance. `test` gets the pairs that this fails
// to rule out.
template <class Measure, class Test>
void CandidateCache::test_close(const Query& query, const Measure& measure, const Test& test) {
  renew(query);
  const double gap = query.gap_of_interest();
  least_ = {{others_bound_, others_bound_}};
  for (const Primitives primitives : {Primitives::point_triangle, Primitives::edge_edge}) {
    IndexRange left = primitives == Primitives::point_triangle
                          ? IndexRange{0, first_edges_}
                          : IndexRange{first_edges_, Index(limits_.size())};
    PairBlock block(primitives);
    Chosen chosen, close;
    while ((block.count = choose_run_out(query, left, chosen)) > 0) {
      for (int i = 0; i < block.count; ++i) block.points[i] = candidates_[chosen[i]].points;
      const PairBlock::Column& distances = measure(block);
      int close_count = 0;
      Least least = least_;
      for (int i = 0; i < block.count; ++i) {
        const double own = distances[i] - radius_of(candidates_[chosen[i]]);
        Limits& limits = limits_[chosen[i]];
        limits.bound = stored(own);
        least.include(limits.bound, limits.relief);
        close[close_count] = i;
        close_count += int(!(own > gap));
      }
      least_ = least;
      for (const int i : std::span(close).first(close_count)) {
        const Candidate& candidate = candidates_[chosen[i]];
        const Pair pair{kind_of(primitives), candidate.points};
        if (candidate.is_tested() || admit(query, pair, chosen[i])) test(pair, candidate, block, i);
      }
    }
  }
}

// Takes candidates from the front of `left` until a block's worth of bounds have run out, and counts those.
// The others lower `least_`. Which they are is past predicting, so nothing branches on it.
int CandidateCache::choose_run_out(const Query& query, IndexRange& left, Chosen& chosen) {
  const double level = query.gap_of_interest() + drift_;
  // Those just beyond the level get bounds of their own too, or the next small drift would wake the cache.
  const double ample = level + query.range;
  static constexpr std::array<double, 2> lift{-forever, forever};
  const double relieved = query.sought == Sought::active_pairs ? 1 : 0;
  Least least = least_;
  int count = 0;
  Index next = left.begin;
  for (const Index end = left.end; next < end && count < PairBlock::capacity; ++next) {
    const auto [distance, own, relief] = limits_[next];
    const double by_shape = bound_by_shape(distance), raise = relieved * relief;
    const int has_run_out = int(!(by_shape + raise > ample)) & int(!(own + raise > level));
    __builtin_prefetch(&candidates_[next]);
    chosen[count] = next;
    count += has_run_out;
    least.include(std::max(std::max(by_shape, own), lift[has_run_out]), relief);
  }
  left.begin = next;
  least_ = least;
  return count;
}

// Looks at the rest shape, once. A joined pair is put out of reach for good.
bool CandidateCache::admit(const Query& query, const Pair& pair, Index index) {
  const std::optional<RestingPair> resting = resting_of(query.surface, pair);
  if (!resting) {
    limits_[index].bound = forever;
    return false;
  }
  Candidate& candidate = candidates_[index];
  candidate.rest_gap = resting->gap;
  candidate.most_radius = resting->most_radius;
  limits_[index].relief = query.range - range_of(query, candidate);
  return true;
}

// Where a film's cells are finer than it is thick, the neighbours in its plane would all be in range for
// ever.
double CandidateCache::range_of(const Query& query, const Candidate& candidate) const {
  const double range =
      candidate.most_radius < skin_ ? query.range * candidate.most_radius / skin_ : query.range;
  return query.rest_fraction < forever ? std::min(range, query.rest_fraction * candidate.rest_gap) : range;
}

// Makes sure that the candidates are complete.
void CandidateCache::renew(const Query& query) {
  const auto is_complete = [&] { return others_bound_ - drift_ > query.gap_of_interest(); };
  if (width_ > 0 && (drift_ >= stale_at_ || !is_complete())) compare(query);
  if (!is_complete()) detect(query);
}

void CandidateCache::compare(const Query& query) {
  const Distortion change = snapshot_.distortion(query.kernels, *first_, *second_, query.path);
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
  limits_.clear();
  thread_local const auto close = std::make_unique_for_overwrite<ClosePairs>();
  query.kernels.close_boxes(first, second, query.path, width_, *close);
  consider(query, Primitives::point_triangle, std::span(close->with_face).first(close->with_face_count));
  first_edges_ = Index(candidates_.size());
  consider(query, Primitives::edge_edge, std::span(close->of_edges).first(close->of_edges_count));
  snapshot_.take(first, second, query.path.to);
  compare(query);
}

void CandidateCache::consider(const Query& query, Primitives primitives,
                              std::span<const std::array<Index, 4>> pairs) {
  const auto& [from, to] = query.path;
  PairBlock block(primitives);
  for (std::size_t first = 0; first < pairs.size(); first += PairBlock::capacity) {
    block.count = int(std::min<std::size_t>(PairBlock::capacity, pairs.size() - first));
    std::copy_n(&pairs[first], block.count, block.points.begin());
    if (query.path.is_still()) {
      query.kernels.measure(block, to.data());
    } else {
      query.kernels.bound(block, to.data(), from.data(), width_);  // backwards, as the snapshot is of the end
    }
    const PairBlock::Column& least = query.path.is_still() ? block.distance : block.bound;
    for (int i = 0; i < block.count; ++i) {
      if (least[i] > width_) continue;
      candidates_.push_back({block.points[i]});
      limits_.push_back({std::min(block.distance[i], width_), stored(least[i] - radius_)});
    }
  }
}

}  // namespace lissom
