#pragma once

#include "lissom/contact/detector.hpp"
#include "lissom/contact/distortion.hpp"

namespace lissom {

/// What a search of the surface asks.
struct Query {
  const ContactSurface& surface;
  Path path;
  double range;
  double rounding;                     ///< a length that covers the rounding of the coordinates
  double kept = 1;                     ///< for impacts
  double rest_fraction = forever;      ///< for active pairs, as the detector has it
  const PairScreen* screen = nullptr;  ///< likewise

  /// No pair is a result if its gap stays above this.
  double gap_of_interest() const { return above(kept * range); }

  /// A gap that the tests of a pair are sure to find larger than `gap`.
  double above(double gap) const { return 1.05 * gap + rounding; }

  double narrowest_margin() const { return 1.5 * above(range); }

  Query widened(double reach) const {
    return {surface, path, range + reach, rounding, kept, rest_fraction, screen};
  }
};

/// The candidates between two patches: the pairs that were within some width when it last detected. For each,
/// and for all the others together, it keeps a lower bound on the gap that holds on the whole of the current
/// path. The bounds are stored plus the drift so far, so one addition lowers them all.
class CandidateCache {
 public:
  /// `radius` and `reach` are the sums of the two objects'.
  CandidateCache(const Patch& first, const Patch& second, double radius, double reach)
      : radius_(radius), reach_(reach), first_(&first), second_(&second) {}

  /// Takes note that each distance between the patches is now no less than one on the last path, less the
  /// fraction `shrink` of it, less `distance`. No bound is above the width, so that limits the fraction.
  void drift(double distance, double shrink) {
    distance += shrink * width_;
    if (distance > 0) drift_ = (drift_ + distance) * (1 + 1e-15);  // rounded up
  }

  /// No gap between the patches is smaller.
  double least_gap() const { return least_bound_ - drift_; }

  double reach() const { return reach_; }

  /// The query must be widened by that.
  void add(const Query& query, std::vector<ActivePair>& active_pairs);
  void add(const Query& query, std::vector<Impact>& impacts);

 private:
  struct Candidate {
    Pair pair;
    double distance;  // in the snapshot
    double bound;
    Vec3 normal;                                       // when it was last measured
    double radius;                                     // the cache's, until it is first tested
    double rest_gap = forever, most_radius = forever;  // likewise
    bool is_tested = false;
  };

  template <class Test>
  void test_close(const Query& query, double rest_fraction, const Test& test);
  static bool admit(const Query& query, Candidate& candidate);
  void renew(const Query& query);
  void compare(const Query& query);
  void detect(const Query& query);
  void consider(const Query& query, const Pair& pair);
  static double bound_along_normal(const Candidate& candidate, const Path& path);
  double stored(double gap) const { return std::min(gap, width_ - radius_) + drift_; }
  double bound_by_shape(double distance) const { return scale_ * distance + offset_; }

  double drift_ = 0;
  double least_bound_ = -forever;
  double width_ = 0;  // the others were further apart than this in the snapshot; 0 until it first detects
  double others_bound_ = -forever;
  double scale_ = 0, offset_ = -forever;
  double stale_at_ = 0;  // the drift at which it pays to compare with the snapshot again
  double radius_, reach_;
  const Patch *first_, *second_;
  std::vector<Candidate> candidates_;  // nearest first
  Snapshot snapshot_;
};

}  // namespace lissom
