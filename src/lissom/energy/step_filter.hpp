#pragma once

#include <span>

#include "lissom/energy/constraint.hpp"

namespace lissom {

/// What is held back together when a pair is hit.
enum class FilterScope : std::uint8_t {
  points,   ///< the pair's own points, and all of a rigid, a carrier or a collider to which one belongs
  objects,  ///< all of its two objects' groups, each by one factor, so that they keep their shape
  all,      ///< everything, by one factor, so that the move keeps its direction
};

/// A method of contact, as the solver sees it: a filter that every move must pass, as in IPC's line search
/// (Li et al. 2020), and an energy that exists only where the filter has led.
class StepFilter {
 public:
  virtual ~StepFilter() = default;

  /// Shortens the move from the last accepted iterate, or from the step's start, until it is safe. Returns
  /// the least fraction of it that is left to any vertex. The colliders try to go `collider_fraction` of the
  /// way that they have left, and stay where they get to.
  virtual double filter_step(const Field& from, Field& to, FilterScope scope,
                             double collider_fraction = 0) = 0;
  /// Whether a move keeps half of every gap.
  virtual bool is_clear(const Field& from, const Field& to) = 0;

  /// Adds to the gradient and returns the energy, which is infinite if a barrier's gap is not positive.
  virtual double evaluate(const Field& position, Field& gradient) = 0;
  /// Takes its lagged forces this fraction of the way back to what they were before the last iterate was
  /// accepted. Adds the change of the gradient, and returns that of the energy.
  virtual double lag_friction(double fraction, const Field& position, Field& gradient) = 0;

  /// What a minimiser solves for, and the forces that those leave out, each with its vertex.
  virtual std::span<const Constraint> lumped_constraints() const = 0;
  virtual std::span<const std::pair<Index, Vec3>> loose_forces() const = 0;
  /// Drops, from the next iterate on, the constraints of the pairs that were only hit, which may stand in the
  /// way.
  virtual void drop_impacts() = 0;

  /// Is told, before an iterate is accepted, the normal forces that a Newton step has predicted for its
  /// constraints, and the fraction of that step which was taken.
  virtual void expect_forces(std::span<const double> /*forces*/, double /*fraction*/) {}
  /// Whether the last accepted iterate is no answer, however small its residual: it has surfaces that overlap
  /// and could be parted, or a force between some that are apart.
  virtual bool is_unsettled() const { return false; }
  /// Has the filter keep the true surfaces apart, as they must be now. That is slow, but needs no
  /// convergence.
  virtual void forbid_overlap(bool /*is_forbidden*/) {}
  /// How often it has changed what it guards. An iterate from before a change may not be safe after it.
  virtual std::size_t changes() const { return 0; }

  /// Whether any surfaces are near each other, or a move of this step was cut because they would have met.
  virtual bool has_met() const = 0;
  virtual std::size_t pair_count() const = 0;
  /// The smallest gap, as a fraction of its range.
  virtual double tightest() const = 0;
};

}  // namespace lissom
