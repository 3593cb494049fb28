#pragma once

#include <map>

#include "lissom/contact/pair.hpp"
#include "lissom/energy/barrier.hpp"

namespace lissom {

/// About a body's least extent, and less if it is hollow; or a film's thickness.
double thickness_of(const Model& model, const Body& body);

/// For each body, the gap within which the exact law holds it off what it touches; none under another law.
/// Two bodies take the lesser of theirs.
std::vector<double> contact_gaps(const Model& model);

/// The gap below which surfaces repel: the scene's own, or one that follows its smallest body. Under the
/// exact law it is the least of `contact_gaps`.
double contact_range(const Model& model);

/// The constants of each pair's laws: the scene's own where it gives them, and otherwise such as follow
/// from its sizes and materials. None depends on the time step.
class ContactScales {
 public:
  /// The surface must outlive the scales.
  ContactScales(const ContactSurface& surface, const Topology& topology);

  double range() const { return range_; }
  /// That of two soft bodies. Under `ContactLaw::planes` each keeps the range from a plane between them.
  double widest_range() const {
    return surface_.model.contact.law == ContactLaw::planes ? 2 * range_ : range_;
  }

  /// Less than `range` for two primitives of one surface that are close at rest, which must not repel there.
  /// A `rest_gap` from a `Separation` saves finding it again.
  static constexpr double rest_fraction = 0.5;
  double range_of(const Pair& pair, double rest_gap = -1) const;

  /// Takes note of a pair that starts with this gap. If a batch joins its two sides, their range is no wider,
  /// so that the barrier does not load the joint. Under the exact law that holds for any two sides.
  void spare_joints(const Pair& pair, double gap);

  Barrier barrier_of(const Pair& pair, double rest_gap = -1) const;
  /// Of that range, under the exact law: so where two faces lie flat, their vertices alone bear the load.
  static constexpr double edges_range = 0.7;
  /// The derivatives of that barrier's force by the areas of the pair's points.
  std::array<double, 4> force_by_areas(const Pair& pair) const;

  double friction_of(const Pair& pair) const;

  /// How far a stuck contact gives before it slides.
  double stick_distance(const Pair& pair) const;

  /// The acceleration that a pair's constants are made for: gravity's, or in its want one that follows the
  /// size.
  double falling_of(const Pair& pair) const;
  /// Whether neither side is soft.
  bool is_hard(const Pair& pair) const;

 private:
  using Owners = std::pair<Index, Index>;  // ascending; the bodies, and then the colliders
  void take_exact_scales(const Topology& topology, std::span<const double> sizes);
  Owners owners_of(Index first, Index second) const;
  double range_between(Index first, Index second) const;
  std::array<double, 4> areas_of(const Pair& pair) const;
  double area_of(const Pair& pair, const std::array<double, 4>& areas) const;

  const ContactSurface& surface_;
  double range_;
  std::vector<double> ranges_, stick_distances_;  // for each object; a pair takes the lower
  std::vector<double> fallings_;                  // likewise, the higher
  std::map<Owners, double> joined_ranges_;
  std::vector<double> areas_, sharpness_;
  std::vector<double> stiffness_;    // for each object; infinite if it is hard
  std::vector<double> hard_forces_;  // likewise, a rigid body's barrier against what is hard too
};

}  // namespace lissom
