// The energy account, and the measures of a substep's error that follow from it.
#pragma once

#include "lissom/sim/integrator.hpp"
#include "lissom/sim/report.hpp"
#include "lissom/solve/potential.hpp"

namespace lissom {

/// At the end of a stage.
struct EnergyReading {
  double kinetic = 0, stored = 0;
  double vagueness = 0;     ///< by which their sum may be off
  double free_kinetic = 0;  ///< without what fixtures move
  Powers powers;
};

/// Over one substep.
struct EnergyBalance {
  Account account;
  /// By which the time step's share may be off: the work of a force that changes is known only to within its
  /// change times the move.
  double uncertainty = 0;

  /// From where a course stood, with a reading for each stage.
  EnergyBalance(const Course& course, std::span<const Integrator> stages,
                std::span<const EnergyReading> readings);
};

class EnergyMeter {
 public:
  /// The potential must outlive it. Each call reads the stage that it is set up for.
  explicit EnergyMeter(const Potential& potential);

  /// `forces` are those of the iterate, and `loads_vary` says whether the point loads have changed.
  EnergyReading read(const Loading& loading, const Iterate& iterate, const Field& velocity,
                     const Forces& forces, bool loads_vary) const;

  /// What the vertices' own masses and these of the point loads have.
  double kinetic_energy(const Field& velocity, std::span<const double> load_masses) const;

  /// What the step of length h that has led to a state takes from a vibration with its accelerations. This
  /// sees no work, and so no slow straining.
  double foreseen_loss(const State& state, std::span<const Integrator> stages, double h) const;

  /// The energy of a motion that is too small to matter, beside the loads, the sizes and the strain.
  double negligible(const Loading& loading, double stored, double dt) const;

 private:
  double lumped_energy(const std::function<Vec3(std::size_t)>& velocity_at) const;

  const Potential& potential_;
  const Model& model_;
  std::vector<double> weight_excess_;  // the row sums of the consistent mass, less the lumped one
  std::vector<double> sizes_;          // for each body
  double mass_by_size_ = 0, mass_by_squared_size_ = 0;
};

}  // namespace lissom
