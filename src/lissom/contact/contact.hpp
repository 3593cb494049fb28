#pragma once

#include "lissom/contact/ccd_filter.hpp"
#include "lissom/contact/pair_law.hpp"
#include "lissom/contact/scales.hpp"
#include "lissom/model/state.hpp"

namespace lissom {

struct Stage;

/// A force on a pair's first side that is given for a step, and is no part of the contact's energy.
struct Blow {
  Pair pair;
  Separation apart;
  Vec3 force;
};

/// The contact and friction of a step, and the filter on its moves. This is what `ExactContact` and
/// `BarrierContact` share.
///
/// Friction is no true function of the positions: its normal forces and its geometry are those of the last
/// accepted iterate, so a step that has converged is a root of the force balance.
class Contact : public StepFilter {
 public:
  /// Puts the colliders where they are at the first time, and has `filter_step` take them to where they are
  /// at the second. It comes before `begin_step`.
  void send_colliders(double from_time, double to_time);

  /// The collider that is furthest from where it was sent, and how far; 0 once all have arrived.
  struct Lag {
    double distance = 0;
    Index collider = -1;
  };
  Lag collider_lag() const;

  /// Slip is measured from the start, on top of what its friction states carry. Leaves no friction until
  /// `update_lagged`.
  virtual void begin_step(const Stage& stage) = 0;
  /// Is told, after that, how the step is known to end.
  virtual void replay(const State& /*end*/) {}

  /// As `evaluate`, for the forces that penalties shift. They need no safe position, and unlike the rest they
  /// may lower the energy.
  virtual double add_shifts(const Field& /*position*/, Field& /*gradient*/) const { return 0; }

  /// Freezes the constraints at an iterate. Adds the change that this makes to the gradient there, and
  /// returns that of the energy.
  virtual double update_lagged(const Field& position, Field& gradient) = 0;

  /// Under `FilterScope::points`, a pair that is hit when its gap is already tight stays where it is, so that
  /// repeated cuts cannot close the gap.
  double filter_step(const Field& from, Field& to, FilterScope scope, double collider_fraction = 0) override;
  bool is_clear(const Field& from, const Field& to) override;

  /// The fraction of the lengths of all moves of the surface in this step that the filter has cut off.
  double truncation() const { return proposed_length_ > 0 ? cut_length_ / proposed_length_ : 0; }

  /// The most that a pair has used of its range.
  double penetration() const;
  /// About the least by which the filter lets two surfaces that touch approach each other.
  virtual double room() const { return scales_.range(); }
  /// That among the bodies of the last impacts.
  virtual double room_at_impacts() const { return room(); }

  /// One for each active pair, in their order; then, for the minimisers' sake alone, some that exert no
  /// force: of pairs that are near, of those that recent moves hit, and of the rocking on round colliders.
  std::span<const Constraint> constraints() const { return constraints_; }
  std::span<const Constraint> lumped_constraints() const override { return constraints_; }
  std::span<const ActivePair> active_pairs() const { return lagged_; }
  /// The shares of an active pair's corners in its normal force. Its friction acts at the closest points.
  std::array<double, 4> pressing_weights(std::size_t active) const;
  /// How far its first primitive has moved past its second since the start.
  Vec3 slide_of(std::size_t active) const;
  PairForces<double> forces_of(std::size_t active) const;

  /// Whether a pair has a gap of its own at the step's start.
  virtual bool has_start_gap(const Pair& /*pair*/) const { return false; }

  std::span<const std::pair<Index, Vec3>> loose_forces() const override { return {}; }
  void drop_impacts() override { expected_.clear(); }
  bool has_met() const override { return !(constraints_.empty() && impacts_.empty()); }
  std::size_t pair_count() const override { return lagged_.size(); }
  double tightest() const override;

  /// A pair that has no gap at the last accepted iterate. It `is_jammed` if nothing could move to open it.
  struct Overlap {
    Pair pair;
    bool is_jammed;
  };
  virtual std::optional<Overlap> overlap() const { return {}; }

  /// For each part, if the colliders went on to their goals and the vertices from `position` to `goal`.
  struct Pushes {
    Field
        along_normals;  ///< the longest move by which it would have to give way, where the last move was cut
    Field travels;      ///< that of a collider which it meets
  };
  Pushes pushes(const Field& position, const Field& goal);

  /// A pair that the straight path from the step's start takes further through each other than sliding
  /// explains.
  std::optional<Pair> passing_to(const Field& position);
  /// One that the last move which was cut would have taken clean through.
  const std::optional<Pair>& passing_of_last_move() const { return passing_; }

  /// For each active pair, what to carry into the next step.
  std::vector<FrictionState> friction_states() const;
  /// The place among the start's friction states of the one that a pair carries on, if any.
  virtual std::optional<std::size_t> carried_by(const Pair& pair) const;

  /// Whether a friction state names primitives of this surface, and if so their objects.
  bool knows(const FrictionState& friction_state) const;
  std::array<Index, 2> objects_in(const FrictionState& friction_state) const;
  static Pair pair_in(const FrictionState& friction_state);

  /// The impacts of the last move that had any.
  std::span<const Impact> last_impacts() const { return impacts_; }

  const ContactSurface& surface() const { return surface_; }
  const ContactScales& scales() const { return scales_; }
  /// About the way round an object.
  double width_of(Index object) const { return widths_[object]; }
  const Field& start_points() const { return start_; }
  /// The surface's points with the vertices there, and the colliders where they were sent.
  Field points_at_goals(const Field& position) const;
  /// Those of the straight path from the step's start.
  std::vector<Impact> impacts_on_way_to(const Field& points);

  /// Of this step, for its read-outs.
  std::vector<Blow> blows;
  /// One over the stage's span, or zero where the time step itself damps. It is set before `begin_step`.
  double dashpot_rate = 0;

 protected:
  struct Source;

  static constexpr double tight =
      0.02;  // the fraction of a gap, or of its range, that counts as nearly closed
  static constexpr double most_growth = 3;  // of friction's limit in one iteration

  /// The model must outlive it.
  Contact(const Model& model, const Topology& topology);

  static decltype(FrictionState::pair) key_of(const Pair& pair);
  /// About that of a contact at rest.
  static double usual_force(const Barrier& barrier);

  /// A pair's constraint, with its law at no load.
  virtual Constraint constraint_of(const Pair& pair, const Separation& separation,
                                   const Field& points) const = 0;
  /// That without a law.
  Constraint geometry_of(const Pair& pair, const Separation& separation, const Field& points) const;
  virtual Pair name_of(const Pair& pair) const { return pair; }
  virtual const FrozenPenalty* penalty_of(std::size_t /*active*/) const { return nullptr; }

  void restart(const Field& start, std::span<const FrictionState> friction_states);
  Vec3 slip_carried_by(const Pair& pair) const;
  double add_friction_forces(const Field& position, double sign, Field& gradient) const;
  /// `lag_friction`, for the limits alone. Nothing if none has changed.
  std::optional<double> lag_limits(double fraction, const Field& position, Field& gradient);
  /// Appends the constraints of recent impacts and of rocking.
  void add_idle_constraints();

  // In contact_filter.cpp.

  /// The surface whose pairs the filter keeps apart, its detector, and what takes the true points to its own.
  virtual const ContactSurface& guarded() const { return surface_; }
  virtual Detector& detector() = 0;
  virtual void move_to_guarded(Field& /*points*/) const {}
  /// Its pairs that are near at the start of a move.
  virtual std::span<const ActivePair> guarded_pairs(const Field& from) = 0;
  /// Shortens the move from `from_` to `to_`, and that of the vertices with it. Returns the least fraction.
  virtual double shorten(FilterScope scope, const Field& from, Field& to, std::vector<Impact>& impacts);

  const Topology& topology_;
  ContactSurface surface_;
  std::vector<Index> point_of_;  // for each vertex, or -1 inside a body
  ContactScales scales_;
  Field start_, points_;  // of the surface: at the step's start, and where pairs were last found
  Field from_, to_;
  std::vector<FrictionState> friction_states_;
  std::vector<ActivePair> lagged_;
  std::vector<Constraint> constraints_;
  std::vector<double> last_limits_;  // for each of `lagged_`
  double proposed_length_ = 0, cut_length_ = 0;

 private:
  struct Expected {
    Pair pair;
    Constraint constraint;
    int age;  // iterates accepted since it was hit
  };

  void add_expected();
  void add_rocking(const ActivePair& active, double force);
  void expect_impacts(const Field& proposed);
  double rein_in(const Field& from, Field& to);
  void hold_back(std::span<const double> shares, FilterScope scope, const Field& from, Field& to) const;
  std::optional<Pair> passing_among(std::span<const Impact> impacts, const Field& from, const Field& to,
                                    bool is_clean) const;
  double collider_opening(const Impact& impact, const Field& proposed) const;

  Field collider_goals_;
  std::vector<double> sizes_, widths_;  // for each object
  std::optional<Pair> passing_;
  Field guarded_from_, guarded_to_;
  std::vector<Impact> impacts_;
  std::vector<Expected> expected_;
};

/// The inputs of a pair's law, where the pairs were last found.
struct Contact::Source {
  using Scalar = double;

  const Contact& contact;
  const Pair& pair;
  const Separation& apart;
  const ContactSurface& surface = contact.surface_;

  const Vec3& corner(int i) const { return contact.points_[pair.points[i]]; }
  const Vec3& start(int i) const { return contact.start_[pair.points[i]]; }
  const Vec3& place(Index point) const { return contact.points_[point]; }
  const Vec3& start_place(Index point) const { return contact.start_[point]; }
  std::optional<ColliderMove<double>> move_of(Index object) const {
    if (surface.objects[object].pose_points < 0) return {};
    return ColliderMove(surface.pose_of(object, contact.points_), surface.pose_of(object, contact.start_));
  }
  std::optional<double> start_gap() const {
    if (!contact.has_start_gap(pair)) return {};
    return separation(surface, pair, contact.start_).gap;
  }
  Fading<double> mollifier() const { return Mollifier(surface, pair, contact.points_); }
  double damping() const { return surface.model.contact.damping; }
  double friction() const { return contact.scales_.friction_of(pair); }
  double stick_distance() const { return contact.scales_.stick_distance(pair); }
  double falling() const { return contact.scales_.falling_of(pair); }
  double dashpot_rate() const { return contact.dashpot_rate; }
  bool is_hard() const { return contact.scales_.is_hard(pair); }
};

/// That of the model's law. The model and the topology must outlive it.
std::unique_ptr<Contact> make_contact(const Model& model, const Topology& topology);

/// Null if there is no filter.
inline Contact* contact_of(StepFilter* filter) { return dynamic_cast<Contact*>(filter); }

}  // namespace lissom
