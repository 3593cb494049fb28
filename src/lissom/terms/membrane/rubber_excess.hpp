#pragma once

#include "lissom/energy/energy_sums.hpp"
#include "lissom/energy/membrane.hpp"
#include "lissom/model/topology.hpp"

namespace lissom {

/// What films of a rubber law have beyond the neo-Hookean film of the same shear modulus, which is all that
/// the sweep's kernels know.
class RubberExcess {
 public:
  /// Both must outlive it.
  RubberExcess(const Model& model, const Topology& topology);

  /// `start` must last until the step's end.
  void begin_step(const Field& start, double inverse_dt);
  void evaluate(const Field& position, Field& gradient, EnergySums& sums);

  /// As `Term::springs`, for the position that was last given to `renew_springs`.
  std::span<const double> springs() const { return springs_; }
  void renew_springs(const Field& position);

 private:
  MembraneElement<double> element_at(const FilmLaw<double>& law, Index face, const Field& position,
                                     double inverse_dt) const;
  // Calls `add(vertex, value)` with the value in `corners_` of each corner at a vertex.
  void gather(const Body& film, const auto& add) const;

  const Model& model_;
  const Topology& topology_;
  std::vector<const Body*> films_;
  const Field* start_ = nullptr;
  double inverse_dt_ = 0;
  std::vector<Mat3> corners_;  // for each face of one film
  std::vector<double> springs_;
};

}  // namespace lissom
