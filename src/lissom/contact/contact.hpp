#pragma once

#include "lissom/contact/ccd_filter.hpp"
#include "lissom/contact/convex_regions.hpp"
#include "lissom/contact/pair_law.hpp"
#include "lissom/contact/scales.hpp"
#include "lissom/model/state.hpp"

namespace lissom {

class DivisionPlanes;
class FaceSamples;

/// The contact and friction of a step, and the filter on its moves.
///
/// The barrier is a true function of the positions. Friction is not: its normal forces and its geometry are
/// those of the last accepted iterate, so a step that has converged is a root of the force balance.
/// So it is with the penalties of the other laws.
class Contact final : public StepFilter {
 public:
  /// The model must outlive it.
  Contact(const Model& model, const Topology& topology);
  ~Contact() override;

  /// Puts the colliders where they are at the first time, and has `filter_step` take them to where they are
  /// at the second. It comes before `begin_step`.
  void send_colliders(double from_time, double to_time);

  /// The collider that is furthest from where it was sent, and how far; 0 once all have arrived.
  struct Lag {
    double distance = 0;
    Index collider = -1;
  };
  Lag collider_lag() const;

  /// Slip is measured from `start`, on top of what `friction_states` carry. Leaves no friction until
  /// `update_lagged`.
  void begin_step(const Field& start, std::span<const FrictionState> friction_states);

  double evaluate(const Field& position, Field& gradient) override;

  /// As `evaluate`, for the forces that penalties shift. They need no safe position, and unlike the rest they
  /// may lower the energy.
  double add_shifts(const Field& position, Field& gradient, double sign = 1) const;

  /// Freezes the constraints at an iterate. Adds the change that this makes to friction's gradient there, and
  /// returns that of its energy.
  double update_lagged(const Field& position, Field& gradient);

  /// It lags friction's limits and the forces that penalties shift, and bounds their growth.
  double lag_friction(double fraction, const Field& position, Field& gradient) override;

  /// Under `FilterScope::points`, a pair that is hit when its gap is already tight stays where it is, so that
  /// repeated cuts cannot close the gap.
  double filter_step(const Field& from, Field& to, FilterScope scope, double collider_fraction = 0) override;
  bool is_clear(const Field& from, const Field& to) override;

  /// The fraction of the lengths of all moves of the surface in this step that the filter has cut off.
  double truncation() const { return proposed_length_ > 0 ? cut_length_ / proposed_length_ : 0; }

  /// The most that a pair has used of its range.
  double penetration() const;

  /// One for each active pair, in their order; then, for the minimisers' sake alone, some that exert no
  /// force: of pairs that are near, of those that recent moves hit, and of the rocking on round colliders.
  std::span<const Constraint> constraints() const { return constraints_; }
  /// The same for a minimiser: fewer, where many are alike.
  std::span<const Constraint> lumped_constraints() const override {
    return lumps_.empty() ? constraints_ : lumps_;
  }
  std::span<const ActivePair> active_pairs() const { return lagged_; }
  /// The shares of an active pair's corners in its normal force. Its friction acts at the closest points.
  std::array<double, 4> pressing_weights(std::size_t active) const;
  PairForces<double> forces_of(std::size_t active) const;

  /// Whether a pair has a gap of its own at the step's start.
  bool has_start_gap(const Pair& pair) const;

  /// Those of the edge-edge mollifier or the penalties, and what lumping misses.
  std::span<const std::pair<Index, Vec3>> loose_forces() const override { return loose_forces_; }
  void drop_impacts() override { expected_.clear(); }
  bool has_met() const override { return !(constraints_.empty() && impacts_.empty()); }
  std::size_t pair_count() const override { return lagged_.size(); }
  double tightest() const override;

  /// The pairs that would collide on the straight path from the step's start.
  std::vector<Impact> crossings(const Field& position);

  /// The slips to carry into the next step.
  std::vector<FrictionState> friction_states() const;

  /// Whether a friction state names primitives of this surface, and if so their objects.
  bool knows(const FrictionState& friction_state) const;
  std::array<Index, 2> objects_in(const FrictionState& friction_state) const;

  /// The impacts of the last move that had any.
  std::span<const Impact> last_impacts() const { return impacts_; }

  const ContactSurface& surface() const { return surface_; }
  const ContactScales& scales() const { return scales_; }

 private:
  struct Expected {
    Pair pair;
    Constraint constraint;
    int age;  // iterates accepted since it was hit
  };

  struct Source;

  static constexpr double tight =
      0.02;  // the fraction of a gap, or of its range, that counts as nearly closed

  bool has_barrier() const { return surface_.model.contact.law == ContactLaw::barrier; }
  Pair name_of(const Pair& pair) const { return samples_ ? pair : regions_.name_of(pair); }
  void find_active_pairs(const Field& position);
  Constraint constraint_of(const Pair& pair, const Separation& separation, const Field& points) const;
  double add_friction_forces(const Field& position, double sign, Field& gradient) const;
  Constraint frozen(const ActivePair& active, const FrozenPenalty* penalty);
  FrozenPenalty penalty_at(const ActivePair& active) const;
  std::optional<std::size_t> lagged_place_of(const ActivePair& active, std::size_t& first) const;
  void freeze_active_pairs();
  double update_friction(const Field& position, Field& gradient);
  void add_expected();
  void lump();
  void add_rocking(const ActivePair& active, double force);

  // In contact_penalties.cpp.
  void shift_forces();
  double update_penalties(const Field& position, Field& gradient);

  // In contact_filter.cpp.
  void expect_impacts(const Field& proposed);
  void hold_back(std::span<const double> shares, FilterScope scope, const Field& from, Field& to) const;
  double collider_opening(const Impact& impact, const Field& proposed) const;

  const Topology& topology_;
  ContactSurface surface_;
  std::vector<Index> point_of_;  // for each vertex, or -1 inside a body
  ContactScales scales_;
  ConvexRegions regions_;
  Detector detector_;
  std::unique_ptr<DivisionPlanes> planes_;  // null unless they are the filter
  std::unique_ptr<FaceSamples> samples_;    // null but under the voxel law
  Field start_, points_;  // of the surface: at the step's start, and where `active_pairs_` were found
  Field from_, to_;
  Field collider_goals_;
  std::vector<FrictionState> friction_states_;
  std::vector<ActivePair> active_pairs_, near_;  // within their range, and not far beyond it
  std::vector<ActivePair> lagged_;
  std::vector<Constraint> constraints_, lumps_;
  std::vector<double> last_limits_;       // for each of `lagged_`
  std::vector<FrozenPenalty> penalties_;  // likewise, unless the law is the barrier
  Field lagged_points_;                   // where those were frozen
  double proposed_length_ = 0, cut_length_ = 0;
  std::vector<std::pair<Index, Vec3>> loose_forces_;
  std::size_t mollifier_forces_ = 0;  // the first of those
  std::vector<Impact> impacts_;
  std::vector<Expected> expected_;
};

/// Null if there is no filter.
inline Contact* contact_of(StepFilter* filter) { return dynamic_cast<Contact*>(filter); }

}  // namespace lissom
