#include "lissom/contact/neighbours.hpp"

#include "lissom/math/threads.hpp"

namespace lissom {
namespace {

// How far beyond the range patches count as near, in edge lengths.
constexpr double near_fraction = 0.4;

}  // namespace

void Neighbours::drift() {
  const auto [first, second] = objects_;
  if (!first->has_moved() && !second->has_moved()) return;
  const bool same = first == second;
  const Shifts &own = same ? first->own_shifts() : first->shifts(), &other = same ? own : second->shifts();
  const double shrink = same ? first->shrink() : 0;
  far_bound_ -= shrink * (far_bound_ + 2 * first->radius()) + farthest(own.whole, other.whole);
  least_gaps_.fill(-forever);
  parallel_for(caches_.size(), light_grain, [&](std::size_t i) {
    caches_[i].drift(farthest(own.of_patch[near_[i].first], other.of_patch[near_[i].second]), shrink);
  });
}

void Neighbours::find_caches(const Query& query) {
  const PatchTree &first = objects_[0]->tree(), &second = objects_[1]->tree();
  const PatchTree& softer =
      query.surface.objects[first.object()].is_hard && second.edge_length() < first.edge_length() ? second
                                                                                                  : first;
  const double radius = objects_[0]->radius() + objects_[1]->radius();
  far_bound_ = query.widened(reach_).narrowest_margin() + near_fraction * softer.edge_length();
  std::vector<PatchPair> pairs = first.near_pairs(second, far_bound_ + radius);
  std::vector<CandidateCache> caches;
  caches.reserve(pairs.size());
  std::size_t old = 0;
  for (const PatchPair& pair : pairs) {
    while (old < near_.size() && near_[old].key() < pair.key()) ++old;
    if (old < near_.size() && near_[old].key() == pair.key()) {
      caches.push_back(std::move(caches_[old]));
    } else {
      caches.emplace_back(query.surface, first.patches()[pair.first], second.patches()[pair.second]);
    }
  }
  near_ = std::move(pairs);
  caches_ = std::move(caches);
  least_gaps_.fill(-forever);
}

void Neighbours::wake(const Query& query, std::vector<CandidateCache*>& awake) {
  const double gap = query.widened(reach_).gap_of_interest();
  double& least_gap = least_gaps_[int(query.sought)];
  if (least_gap > gap) return;
  double least = forever;
  for (CandidateCache& cache : caches_) {
    if (!(cache.least_gap(query.sought) > gap)) awake.push_back(&cache);
    least = std::min(least, cache.least_gap(query.sought));
  }
  least_gap = least;
}

}  // namespace lissom
