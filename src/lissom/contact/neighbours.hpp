#pragma once

#include "lissom/contact/candidate_cache.hpp"
#include "lissom/contact/tracked_object.hpp"

namespace lissom {

/// Two objects that are near each other, or one and itself: a cache for each pair of near patches, and a
/// bound on the gap between all other patches.
class Neighbours {
 public:
  Neighbours(TrackedObject& first, TrackedObject& second, const ContactSurface& surface)
      : objects_{&first, &second},
        reach_(surface.objects[first.tree().object()].reach + surface.objects[second.tree().object()].reach) {
  }

  const std::array<TrackedObject*, 2>& objects() const { return objects_; }

  /// Lowers the bounds by the objects' last measured moves.
  void drift();

  /// Whether patches without a cache are certain to give no result.
  bool is_complete(const Query& query) const { return far_bound_ > query.widened(reach_).gap_of_interest(); }

  /// Finds the near patches, whose boxes must be fitted. Those that were near before keep their cache.
  void find_caches(const Query& query);

  /// Appends the caches that may give a result.
  void wake(const Query& query, std::vector<CandidateCache*>& awake);

 private:
  std::array<TrackedObject*, 2> objects_;
  double reach_;
  double far_bound_ = 0;
  std::array<double, 2> least_gaps_{};  // for each thing sought: the caches' `least_gap`, or less
  std::vector<PatchPair> near_;
  std::vector<CandidateCache> caches_;  // one for each of `near_`
};

}  // namespace lissom
