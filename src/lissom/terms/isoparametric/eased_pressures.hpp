#pragma once

#include "lissom/energy/easing.hpp"
#include "lissom/energy/tet_element.hpp"
#include "lissom/model/topology.hpp"
#include "lissom/terms/isoparametric/element_set.hpp"

namespace lissom {

/// Eases the part of lam that acts on the mean J of quadratic tets, with one multiplier for each.
class EasedPressures final : public Easing {
 public:
  /// All three must outlive it.
  EasedPressures(const Model& model, const Topology& topology, ElementSet<10>& elements);

  static bool is_needed(const Model& model, std::span<const Index> tets);

  /// The start must last for the step.
  void begin_step(const Field& start);
  /// For the kernel.
  EasedRows* rows() { return is_on ? rows_.data() : nullptr; }
  /// Gives the i-th of the elements its stiffness and its multiplier.
  void apply_to(std::size_t i, TetElement<10>& element) const;

  void begin() override;
  void forget() override { is_known_ = false; }
  void update(const Field& position) override;
  double miss_of(Index part) const override { return misses_[part]; }
  void serialise(Archive& archive) override;

 private:
  struct Lane {
    Index block, lane, part;
    double stiffness;     // the true one
    double rounding;      // of the growth, for each unit of distance from the origin
    double least_energy;  // that rounding leaves visible
    double compliance;    // twice the energy of a unit stress
    Index corner;
    double earlier = 0;  // the multiplier a step before
  };

  void measure(const Field& position);

  ElementSet<10>& elements_;
  std::vector<EasedRows> rows_;
  std::vector<Lane> lanes_;
  std::vector<double> misses_;
  Field unused_;
  const Field* start_ = nullptr;
  bool is_known_ = false;      // whether the multipliers are those of the last step, or of this one
  bool is_predicted_ = false;  // for this step
};

}  // namespace lissom
