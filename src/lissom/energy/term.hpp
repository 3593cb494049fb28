#pragma once

#include "lissom/energy/solid.hpp"

namespace lissom {

/// A part of a step's potential that acts on few vertices, beside inertia and the solids. Every minimiser
/// and every read-out sees it through these calls alone.
///
/// A term that has no true potential gives the work done against it on the straight path from its
/// reference, so that energies of nearby iterates can still be compared.
class Term {
 public:
  virtual ~Term() = default;

  /// Adds to the gradient and returns the energy.
  virtual double evaluate(const Field& position, Field& gradient) const = 0;

  /// Adds the second derivatives, or a symmetric stand-in for them.
  virtual void add_hessian(const Field& position, Curvature curvature, BlockMatrix& hessian) const = 0;

  /// Moves the reference to an iterate that was accepted, and keeps the energy there as it was.
  virtual void follow(const Field& position) = 0;
};

}  // namespace lissom
