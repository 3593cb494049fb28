#pragma once

#include <memory>

#include "lissom/energy/term.hpp"
#include "lissom/solve/sweep/sweep.hpp"

namespace lissom {

/// A point of a potential, with the value and the gradient there.
struct Iterate {
  Field position;
  Field gradient;  ///< on a held axis, the force that the fixture supplies
  EnergySums energy;
};

/// What one step minimises: anchors, solids and further terms. Minimisers see nothing else of the scene.
class Potential {
 public:
  /// The model and the topology must outlive the potential.
  Potential(const Model& model, const Topology& topology);

  /// The stepper fills these in, and then calls `begin_step`.
  Anchors anchors;
  std::vector<std::unique_ptr<Term>> terms;

  /// `start` must stay as it is during the step. `inverse_dt` is zero in statics.
  void begin_step(const Field& start, double inverse_dt);

  const Model& model() const { return model_; }
  const Topology& topology() const { return topology_; }
  const Field& start() const { return *start_; }
  double inverse_dt() const { return inverse_dt_; }

  /// Computes the energy and the gradient at the iterate's position.
  void evaluate(Iterate& iterate);

  /// How much higher `to` lies than `from`: infinite if it is not finite, and taken from the gradients
  /// where the difference of the energies would be lost in rounding.
  double rise(const Iterate& from, const Iterate& to) const;

  /// Whether a tet is inside out, or the mean strain is beyond about a tenth.
  bool is_distorted(const Iterate& iterate) const {
    return iterate.energy.inverted_corners > 0 || iterate.energy.elastic > 0.01 * cancelled_energy_;
  }

  /// Tells the terms that the minimiser has moved on to this iterate.
  void follow(const Iterate& iterate);

  /// The forces of `terms` alone.
  void term_forces(const Field& position, Field& force) const;

  /// Makes sweeps of Vertex Block Descent, during which the terms' forces stay as they were before.
  template <class Real>
  void relax(Sweep<Real>& sweep, Field& position, int sweeps);
  Sweep<double>& sweep() { return sweep_; }

  /// The Hessian on the free axes; the rows and columns of held ones are zero.
  BlockMatrix hessian(const Field& position, Curvature curvature) const;

 private:
  const Model& model_;
  const Topology& topology_;
  Sweep<double> sweep_;
  const Field* start_ = nullptr;
  double inverse_dt_ = 0;
  double cancelled_energy_;  // the size of the terms that cancel in the elastic energy
  Field force_;
};

}  // namespace lissom
