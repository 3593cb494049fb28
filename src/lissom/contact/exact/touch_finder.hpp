#pragma once

#include "lissom/contact/exact/sighting.hpp"

namespace lissom {

/// Chooses, among the pairs whose cores are near, those that become constraints: what the `Sighter` takes,
/// without repeats, and any other that is too near unless one beside it explains that.
class TouchFinder {
 public:
  /// All three must outlive it.
  TouchFinder(const ContactSurface& surface, const ContactScales& scales, const Cores& cores)
      : surface_(surface), sighter_(surface, scales, cores) {}

  struct Sample {
    const Field &points, &moves;  ///< the second have led to the first
    /// Those of the last iterate, in the order of their pairs. They stay while they are about right, and else
    /// pass their forces on to a neighbour.
    std::span<const Touch> loaded;
  };

  /// The pairs whose cores are near, less most of those that make no difference to `find`.
  void find_near(Detector& detector, const Field& cores, const Sample& sample,
                 std::vector<ActivePair>& near) const;
  /// In the order of their pairs.
  std::vector<Touch> find(std::span<const ActivePair> near, const Sample& sample);

  /// Forgets which pairs have wavered, as for a new step.
  void restart() { records_.clear(); }

  /// The pair with the least gap for its range at those points, chosen or not; null if none is near.
  const Touch* tightest() const { return tightest_ ? &*tightest_ : nullptr; }

  /// The points of pairs whose cores are nearer than their surfaces, as at a crease or where tets are
  /// inverted.
  std::span<const Index> astray() const { return astray_; }

  /// The trust region of a wavering pair, as a spring against its slide that only the minimisers see. Where
  /// two corners meet, the gap is linear over far less than a Newton step, and the steps would cycle.
  struct TrustSpring {
    ActivePair active;
    double stiffness;
  };
  std::span<const TrustSpring> trust_springs() const { return trust_springs_; }

  const Sighter& sighter() const { return sighter_; }

 private:
  void drop_repeats(std::span<Sighting> sightings, const Field& points) const;
  void complete(std::span<Sighting> sightings) const;
  void pass_on(std::span<Sighting> sightings, std::span<const Touch> loaded) const;
  void keep_records(std::span<const Sighting> sightings, const Field& moves);

  const ContactSurface& surface_;
  Sighter sighter_;
  std::optional<Touch> tightest_;
  std::vector<Index> astray_;
  std::vector<TrustSpring> trust_springs_;
  std::vector<TouchRecord> records_;  // in the order of their pairs
  std::vector<Sighting> sightings_;   // kept for its memory, as a fine cloth has millions
};

}  // namespace lissom
