#pragma once

#include "lissom/contact/distortion.hpp"
#include "lissom/contact/suspects.hpp"

namespace lissom {

/// The candidates between two patches: the pairs that were within some width when it last detected. For each,
/// and for all the others together, it keeps a lower bound on the gap that holds on the whole of the current
/// path. The bounds are stored plus the drift so far, so one addition lowers them all.
class CandidateCache {
 public:
  CandidateCache(const ContactSurface& surface, const Patch& first, const Patch& second);

  /// Takes note that each distance between the patches is now no less than one on the last path, less the
  /// fraction `shrink` of it, less `distance`. No bound is above the width, so that limits the fraction.
  void drift(double distance, double shrink) {
    distance += shrink * width_;
    if (distance > 0) drift_ = (drift_ + distance) * (1 + 1e-15);  // rounded up
  }

  /// No gap between the patches is smaller. For active pairs, each gap is raised by what its pair's range is
  /// short of the query's.
  double least_gap(Sought sought) const { return least_.of[int(sought)] - drift_; }

  double reach() const { return reach_; }

  /// The query must be widened by that.
  void add(const Query& query, std::vector<ActivePair>& active_pairs);
  void add(const Query& query, Suspects& suspects);

 private:
  struct Candidate {
    std::array<Index, 4> points;
    double rest_gap = -forever, most_radius = forever;  // until it is first tested

    bool is_tested() const { return rest_gap > -forever; }
  };
  // Apart from the rest, since a search reads them all.
  struct Limits {
    double distance;  // in the snapshot
    double bound;
    double relief = 0;  // what its range is short of the query's
  };
  // The least of some bounds, for each thing sought.
  struct Least {
    std::array<double, 2> of;

    void include(double bound, double relief) {
      of = {std::min(of[0], bound + relief), std::min(of[1], bound)};
    }
  };

  using Chosen = std::array<Index, PairBlock::capacity>;

  template <class Measure, class Test>
  void test_close(const Query& query, const Measure& measure, const Test& test);
  int choose_run_out(const Query& query, IndexRange& left, Chosen& chosen);
  bool admit(const Query& query, const Pair& pair, Index index);
  double range_of(const Query& query, const Candidate& candidate) const;
  void renew(const Query& query);
  void compare(const Query& query);
  void detect(const Query& query);
  void consider(const Query& query, Primitives primitives, std::span<const std::array<Index, 4>> pairs);
  double radius_of(const Candidate& candidate) const { return std::min(radius_, candidate.most_radius); }
  double stored(double gap) const { return std::min(gap, width_ - radius_) + drift_; }
  double bound_by_shape(double distance) const { return scale_ * distance + offset_; }

  double drift_ = 0;
  Least least_{{-forever, -forever}};
  double width_ = 0;  // the others were further apart than this in the snapshot; 0 until it first detects
  double others_bound_ = -forever;
  double scale_ = 0, offset_ = -forever;
  double stale_at_ = 0;           // the drift at which it pays to compare with the snapshot again
  double radius_, reach_, skin_;  // the sums of the two objects'
  const Patch *first_, *second_;
  std::vector<Candidate> candidates_;  // those of a vertex and a face, then those of two edges
  std::vector<Limits> limits_;         // for each
  Index first_edges_ = 0;
  Snapshot snapshot_;
};

}  // namespace lissom
