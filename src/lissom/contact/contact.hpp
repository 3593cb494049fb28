#pragma once

#include "lissom/contact/convex_regions.hpp"
#include "lissom/contact/frozen_cushion.hpp"
#include "lissom/contact/scales.hpp"
#include "lissom/contact/step_guard.hpp"
#include "lissom/model/state.hpp"

namespace lissom {

class DivisionPlanes;
class FaceSamples;

/// The contact and friction of a step, and the guard on its moves.
///
/// The barrier is a true function of the positions. Friction is not: its normal forces and its geometry are
/// those of the last iterate that was followed, so a step that has converged is a root of the force balance.
/// So it is with the cushions of the other laws.
class Contact final : public StepFilter {
 public:
  /// The model must outlive it.
  Contact(const Model& model, const Topology& topology);
  ~Contact() override;

  /// Puts the colliders where they are at the first time, and has `guard` take them to where they are at the
  /// second. It comes before `begin_step`.
  void send_colliders(double from_time, double to_time);

  /// The collider that is furthest from where it was sent, and how far; 0 once all have arrived.
  struct Lag {
    double distance = 0;
    Index collider = -1;
  };
  Lag collider_lag() const;

  /// Slip is measured from `start`, on top of what `grips` carry. Leaves no friction until `follow`.
  void begin_step(const Field& start, std::span<const Grip> grips);

  double evaluate(const Field& position, Field& gradient) override;

  /// As `evaluate`, for the forces that cushions shift. They need no safe position, and unlike the rest they
  /// may lower the energy.
  double add_shifts(const Field& position, Field& gradient, double sign = 1) const;

  /// Freezes the links at an iterate. Adds the change that this makes to friction's gradient there, and
  /// returns that of its energy.
  double follow(const Field& position, Field& gradient);

  /// It lags friction's limits and the forces that cushions shift, and bounds their growth.
  double lag_friction(double share, const Field& position, Field& gradient) override;

  /// Under `Restraint::points`, a pair that is hit when its gap is already tight stays where it is, so that
  /// repeated cuts cannot close the gap.
  double guard(const Field& from, Field& to, Restraint restraint, double collider_share = 0) override;
  bool is_clear(const Field& from, const Field& to) override;

  /// The share of the lengths of all moves of the surface in this step that the guard has cut off.
  double truncation() const { return proposed_length_ > 0 ? cut_length_ / proposed_length_ : 0; }

  /// The most that a pair has used of its range.
  double penetration() const;

  /// One for each touch, in their order; then, for the minimisers' sake alone, some that exert no force: of
  /// pairs that are near, of those that recent moves hit, and of the rocking on round colliders.
  std::span<const Link> links() const { return links_; }
  /// The same for a minimiser: fewer, where many are alike.
  std::span<const Link> lumped_links() const override { return lumps_.empty() ? links_ : lumps_; }
  std::span<const Touch> touches() const { return followed_; }
  /// The shares of a touch's corners in its normal force. Its friction acts at the closest points.
  std::array<double, 4> pressing_weights(std::size_t touch) const;

  /// Whether damping takes a pair's closing from its slide along the present normal, and not from its gap at
  /// the step's start.
  bool closes_linearly(const Pair& pair) const;

  /// Those of the edge-edge mollifier or the cushions, and what lumping misses.
  std::span<const std::pair<Index, Vec3>> loose_forces() const override { return loose_forces_; }
  void forget_hits() override { expected_.clear(); }
  bool has_met() const override { return !(links_.empty() && hits_.empty()); }
  std::size_t pair_count() const override { return followed_.size(); }
  double tightest() const override;

  /// The pairs that would collide on the straight path from the step's start.
  std::vector<Hit> crossings(const Field& position);

  /// The slips to carry into the next step.
  std::vector<Grip> grips() const;

  /// Whether a grip names primitives of this surface, and if so their objects.
  bool knows(const Grip& grip) const;
  std::array<Index, 2> objects_in(const Grip& grip) const;

  /// The hits of the last move that had any.
  std::span<const Hit> last_hits() const { return hits_; }

  const ContactSurface& surface() const { return surface_; }
  const ContactScales& scales() const { return scales_; }

 private:
  struct Expected {
    Pair pair;
    Link link;
    int age;  // iterates followed since it was hit
  };

  static constexpr double tight = 0.02;  // the share of a gap, or of its range, that counts as nearly closed

  bool has_barrier() const { return surface_.model.contact.law == ContactLaw::barrier; }
  Pair name_of(const Pair& pair) const { return samples_ ? pair : regions_.name_of(pair); }
  void find_touches(const Field& position);
  Link link_of(const Pair& pair, const Separation& separation, const Field& points) const;
  double rub(const Field& position, double sign, Field& gradient) const;
  Vec3 slide_of(const Touch& touch) const;
  Link mollified_link(const Touch& touch);
  std::optional<std::size_t> followed_as(const Touch& touch, std::size_t& first) const;
  void add_friction(const Touch& touch, const Vec3& carried, Link& link) const;
  void link_touches();
  double follow_barrier(const Field& position, Field& gradient);
  void link_expected();
  void lump();
  void link_rocking(const Touch& touch, double force);

  // In contact_cushions.cpp.
  FrozenCushion cushion_at(const Touch& touch) const;
  Barrier law_of(const Touch& touch, const FrozenCushion& cushion) const;
  Link cushioned_link(const Touch& touch, const FrozenCushion& cushion) const;
  void shift_forces();
  double follow_cushions(const Field& position, Field& gradient);

  // In contact_guard.cpp.
  void expect_hits(const Field& proposed);
  void hold_back(std::span<const double> shares, Restraint restraint, const Field& from, Field& to) const;
  double collider_opening(const Hit& hit, const Field& proposed) const;

  const Topology& topology_;
  ContactSurface surface_;
  std::vector<Index> point_of_;  // for each vertex, or -1 inside a body
  ContactScales scales_;
  ConvexRegions regions_;
  Detector detector_;
  std::unique_ptr<DivisionPlanes> planes_;  // null unless they are the guard
  std::unique_ptr<FaceSamples> samples_;    // null but under the voxel law
  Field start_, points_;  // of the surface: at the step's start, and where `touches_` were found
  Field from_, to_;
  Field collider_goals_;
  std::vector<Grip> grips_;
  std::vector<Touch> touches_, near_;  // within their range, and not far beyond it
  std::vector<Touch> followed_;
  std::vector<Link> links_, lumps_;
  std::vector<double> last_limits_;      // for each of `followed_`
  std::vector<FrozenCushion> cushions_;  // likewise, unless the law is the barrier
  Field followed_points_;                // where those were frozen
  double proposed_length_ = 0, cut_length_ = 0;
  std::vector<std::pair<Index, Vec3>> loose_forces_;
  std::size_t mollifier_forces_ = 0;  // the first of those
  std::vector<Hit> hits_;
  std::vector<Expected> expected_;
};

/// Null if there is no filter.
inline Contact* contact_of(StepFilter* filter) { return dynamic_cast<Contact*>(filter); }

}  // namespace lissom
