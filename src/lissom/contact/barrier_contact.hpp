#pragma once

#include "lissom/contact/contact.hpp"
#include "lissom/contact/convex_regions.hpp"

namespace lissom {

class DivisionPlanes;
class FaceSamples;

/// The laws that act over a range. IPC's barrier (Li et al. 2020) is a true function of the positions, and
/// the filter keeps the true surfaces apart. The penalties of the other laws are lagged, as friction is.
class BarrierContact final : public Contact {
 public:
  BarrierContact(const Model& model, const Topology& topology);
  ~BarrierContact() override;

  void begin_step(const Stage& stage) override;
  void begin_step(const Field& start, std::span<const FrictionState> friction_states);

  double evaluate(const Field& position, Field& gradient) override;
  double add_shifts(const Field& position, Field& gradient) const override {
    return add_signed_shifts(position, gradient, 1);
  }
  double update_lagged(const Field& position, Field& gradient) override;

  /// It lags friction's limits and the forces that penalties shift, and bounds their growth.
  double lag_friction(double fraction, const Field& position, Field& gradient) override;

  /// Fewer, where many are alike.
  std::span<const Constraint> lumped_constraints() const override {
    return lumps_.empty() ? constraints_ : lumps_;
  }
  /// Those of the edge-edge mollifier or the penalties, and what lumping misses.
  std::span<const std::pair<Index, Vec3>> loose_forces() const override { return loose_forces_; }
  bool has_start_gap(const Pair& pair) const override;

 private:
  bool has_barrier() const { return surface_.model.contact.law == ContactLaw::barrier; }
  Pair name_of(const Pair& pair) const override { return samples_ ? pair : regions_.name_of(pair); }
  Constraint constraint_of(const Pair& pair, const Separation& separation,
                           const Field& points) const override;
  const FrozenPenalty* penalty_of(std::size_t active) const override {
    return has_barrier() ? nullptr : &penalties_[active];
  }
  Detector& detector() override { return detector_; }
  std::span<const ActivePair> guarded_pairs(const Field& from) override;
  double shorten(FilterScope scope, const Field& from, Field& to, std::vector<Impact>& impacts) override;

  void find_active_pairs(const Field& position);
  Constraint frozen(const ActivePair& active, const FrozenPenalty* penalty);
  FrozenPenalty penalty_at(const ActivePair& active) const;
  std::optional<std::size_t> lagged_place_of(const ActivePair& active, std::size_t& first) const;
  void freeze_active_pairs();
  double update_friction(const Field& position, Field& gradient);
  void lump();

  // In contact_penalties.cpp.
  void shift_forces();
  double add_signed_shifts(const Field& position, Field& gradient, double sign) const;
  double update_penalties(const Field& position, Field& gradient);

  ConvexRegions regions_;
  Detector detector_;
  std::unique_ptr<DivisionPlanes> planes_;  // null unless they are the filter
  std::unique_ptr<FaceSamples> samples_;    // null but under the voxel law
  Field trial_;
  std::vector<ActivePair> active_pairs_, near_;  // within their range, and not far beyond it
  std::vector<Constraint> lumps_;
  std::vector<FrozenPenalty> penalties_;  // for each of `lagged_`, unless the law is the barrier
  Field lagged_points_;                   // where those were frozen
  std::vector<std::pair<Index, Vec3>> loose_forces_;
  std::size_t mollifier_forces_ = 0;  // the first of those
};

}  // namespace lissom
