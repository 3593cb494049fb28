#pragma once

#include "lissom/contact/contact.hpp"
#include "lissom/contact/exact/touch_finder.hpp"

namespace lissom {

/// Contact by a steep barrier within a tiny gap, solved by sequential quadratic programming.
///
/// The minimisers see each gap as linear in the positions, and while moves are long they see its law
/// stretched about the force that is expected of it. They may let surfaces overlap as far as their `Cores`.
/// Neither the stretch nor the cores have any part in the answer.
class ExactContact final : public Contact {
 public:
  ExactContact(const Model& model, const Topology& topology);

  void begin_step(const Stage& stage) override;
  void replay(const State& end) override;

  /// Only the pairs of the last accepted iterate count, each with its shape.
  double evaluate(const Field& position, Field& gradient) override;
  double update_lagged(const Field& position, Field& gradient) override;
  double lag_friction(double fraction, const Field& position, Field& gradient) override;

  void expect_forces(std::span<const double> forces, double fraction) override;
  double tightest() const override { return tightest_; }
  bool is_unsettled() const override;
  std::size_t changes() const override { return cores_.changes(); }

  void forbid_overlap(bool is_forbidden) override { cores_.make_whole(is_forbidden); }
  double room() const override { return cores_.least_depth(); }
  double room_at_impacts() const override;
  std::optional<Overlap> overlap() const override;
  std::optional<std::size_t> carried_by(const Pair& pair) const override;

 private:
  Constraint constraint_of(const Pair& pair, const Separation& separation,
                           const Field& points) const override;
  const ContactSurface& guarded() const override { return cores_.surface(); }
  Detector& detector() override { return cores_.detector(); }
  void move_to_guarded(Field& points) const override;
  double shorten(FilterScope scope, const Field& from, Field& to, std::vector<Impact>& impacts) override;
  std::span<const ActivePair> guarded_pairs(const Field& /*from*/) override { return near_; }

  void find_touches(const Field& position);
  void remember(std::span<const FrictionState> friction_states);
  bool can_move(const Constraint& constraint) const;
  Barrier softened(const Touch& touch) const;
  void stretch(Touch& touch) const;
  void freeze(std::size_t index);
  void freeze();
  void add_trust_springs();

  Cores cores_;
  TouchFinder finder_;
  std::vector<double> loads_;     // for each object: the force that would stop it in this step
  Field mobility_;                // for each point in this step, 1 along the axes on which it can move
  std::vector<ActivePair> near_;  // of the cores
  std::vector<Touch> touches_;    // those of `lagged_`, and then the idle ones; as the first constraints
  std::vector<Touch> loaded_;     // what the next iterate inherits
  double tightest_ = 1;
  std::optional<Pair> jammed_;
  Field trial_, moves_;                  // of the points; the second led to the last accepted iterate
  std::vector<double> expected_forces_;  // for `touches_`, if the minimiser has told them
  bool is_replay_ = false, is_first_ = true;
  bool is_afar_ = false;  // a stretched law has a force between surfaces that are apart
};

}  // namespace lissom
