#pragma once

#include <functional>

#include "lissom/contact/detector.hpp"

namespace lissom {

/// What the filter guards under the exact law: each surface, drawn a little way into its material. A film's
/// core is its mid-surface, and a round collider's is a smaller one.
///
/// Cores never cross. So true surfaces may overlap in an iterate, and the way from the cores out to them
/// tells which pairs have, and from which side.
class Cores {
 public:
  /// The surface and the topology must outlive the cores.
  Cores(const ContactSurface& surface, const Topology& topology);

  /// Has the true one's points at rest, and the cores' radii.
  const ContactSurface& surface() const { return is_whole_ ? *whole_ : guarded_; }
  Detector& detector() { return is_whole_ ? *whole_detector_ : *detector_; }

  /// Makes the cores the whole bodies, which must be apart, so that no iterate overlaps; or gives them their
  /// depths again.
  void make_whole(bool is_whole);
  /// Calls `use` with whole cores.
  double as_whole(const std::function<double()>& use);

  /// From each true point to the core's. It stays as it is while the points move.
  const Field& offsets() const { return offsets_; }
  /// How often `follow` has changed them.
  std::size_t changes() const { return changes_; }
  /// Of a body's core; infinite for a collider's.
  double depth_of(Index object) const { return depths_[object]; }
  double least_depth() const { return std::ranges::min(depths_); }

  /// Puts the cores at the true surfaces, which must be apart.
  void clear() {
    offsets_.assign(offsets_.size(), {});
    shares_.assign(offsets_.size(), 1);
  }
  /// Turns and strains the offsets with the material, as far as that crosses nothing. Those of the `astray`
  /// points shrink.
  void follow(const Field& position, const Field& points, std::span<const Index> astray = {});

 private:
  void find_weights(const Topology& topology);
  Field wanted_at(const Field& position, const Field& points) const;

  const ContactSurface& true_;
  ContactSurface guarded_;
  std::optional<ContactSurface> whole_;
  std::optional<Detector> detector_, whole_detector_;
  bool is_whole_ = false;
  std::size_t changes_ = 0;
  std::vector<double> shares_;  // of each point's offset, in this step
  Field at_rest_, offsets_;
  // A soft point's offset is a sum of the ways to its neighbours.
  Lists neighbours_;
  std::vector<double> weights_;
  std::vector<double> depths_;
};

}  // namespace lissom
