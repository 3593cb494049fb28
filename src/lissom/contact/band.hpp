#pragma once

#include "lissom/contact/detector.hpp"
#include "lissom/contact/distortion.hpp"

namespace lissom {

/// What a search of the surface asks.
struct Query {
  const ContactSurface& surface;
  const Patches& patches;
  Path path;
  double range;
  double rounding;  ///< a length that covers the rounding of the coordinates
  double kept = 1;  ///< for hits

  /// No pair is a result if its gap stays above this.
  double gap_of_interest() const { return above(kept * range); }

  /// A gap that the tests of a pair are sure to find larger than `gap`.
  double above(double gap) const { return 1.05 * gap + rounding; }
};

/// The candidates between two patches: the pairs that were within some width when it last detected. For each,
/// and for all the others together, it keeps a lower bound on the gap that holds on the whole of the current
/// path. The bounds are stored plus the drift so far, so one addition lowers them all.
class Band {
 public:
  explicit Band(PatchPair patches) : patches_(patches) {}

  /// Takes note that no vector between the patches differs by more than this from one on the last path.
  void drift(double distance) {
    if (distance > 0) drift_ = (drift_ + distance) * (1 + 1e-15);  // rounded up
  }

  /// Whether the bounds leave room for a gap this small.
  bool may_close_to(double gap) const { return !(least_bound_ - drift_ > gap); }

  void add(const Query& query, std::vector<Touch>& touches);
  void add(const Query& query, std::vector<Hit>& hits);

 private:
  struct Candidate {
    Pair pair;
    double distance;  // in the snapshot
    double bound;
    Vec3 normal;  // when it was last measured
  };

  template <class Test>
  void test_close(const Query& query, const Test& test);
  void renew(const Query& query);
  void compare(const Query& query);
  void detect(const Query& query);
  void consider(const Query& query, const Pair& pair);
  double bound_along_normal(const Candidate& candidate, const Path& path) const;
  double bound_by_shape(double distance) const { return scale_ * distance + offset_; }

  double drift_ = 0;
  double least_bound_ = -forever;
  double others_bound_ = -forever;
  double scale_ = 0, offset_ = -forever;
  double stale_at_ = 0;  // the drift at which it pays to compare with the snapshot again
  double width_ = 0;     // the others were further apart than this in the snapshot
  double radius_ = 0;
  int detections_ = 0;
  PatchPair patches_;
  std::vector<Candidate> candidates_;  // nearest first
  Snapshot snapshot_;
};

}  // namespace lissom
