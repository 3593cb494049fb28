#pragma once

#include <memory>

#include "lissom/contact/pair.hpp"

namespace lissom {

struct ActivePair {
  Pair pair;
  Separation separation;
};

/// A pair whose gap a move would use up.
struct Impact {
  Pair pair;
  double time;            ///< the fraction of the move that is safe
  Separation separation;  ///< at that time
};

/// Lets a caller refuse near pairs before they are stored and sorted.
class PairScreen {
 public:
  virtual bool drops(const Pair& pair, const Separation& apart) const = 0;

 protected:
  ~PairScreen() = default;
};

/// Finds the pairs that are near, or that a move brings together. None is ever missed or dropped. Results
/// are in the order of their pairs, and the same at any number of threads.
///
/// It keeps candidates from call to call, and detects again whenever they might no longer be complete.
/// Results do not depend on earlier calls. Colliders without a motion must be at rest. If any point is not
/// finite there are no results.
class Detector {
 public:
  /// `range`, plus two objects' reaches, bounds the gaps that `find_active_pairs` reports. So does, within
  /// one surface, `rest_fraction` times a pair's gap at rest. Where the rest shape leaves two cores less room
  /// than their skins, their range shrinks in proportion. The surface must outlive the detector.
  Detector(const ContactSurface& surface, double range, double rest_fraction = forever);
  ~Detector();

  /// The pairs whose gap is below the range.
  void find_active_pairs(const Field& points, std::vector<ActivePair>& active_pairs,
                         const PairScreen* screen = nullptr);

  /// The pairs whose gap, on the straight path from `from` to `to`, may fall below `kept` times what it is
  /// at `from`. An impact's time is when it first does. A pair without a gap at `from` is hit at 0.
  ///
  /// Two primitives, unlike a vertex and a wall, may come near without using up a gap: a sliding vertex
  /// arrives over faces that began far away. So they are hit only if their gap falls below `kept` times the
  /// range too, and they either collide when the move is stretched by 1 / (1 - kept) or end face on with less
  /// than `kept` of their starting gap along that normal. `kept` is at least 0 and below 1.
  void find_impacts(const Field& from, const Field& to, double kept, std::vector<Impact>& impacts);

 private:
  struct Cache;
  std::unique_ptr<Cache> cache_;
};

}  // namespace lissom
