#pragma once

#include "lissom/adjoint/adjoint_history.hpp"
#include "lissom/adjoint/preconditioner.hpp"
#include "lissom/adjoint/step_jacobian.hpp"
#include "lissom/math/gmres.hpp"
#include "lissom/model/options.hpp"
#include "lissom/sim/load_increment.hpp"
#include "lissom/solve/free_motions.hpp"

namespace lissom {

/// Takes the loss's derivatives back through one solve.
///
/// The solve ended at a root x of the unbalanced forces R(x, start, constants). With b the derivative by x,
/// the adjoint d solves (dR/dx)^T d = -b on the free unknowns, and the derivative by anything else is that of
/// d . R. A reaction is R on a held axis, so its weight is the adjoint there.
class StepAdjoint {
 public:
  /// The model must outlive it.
  StepAdjoint(const Model& model, const SolverOptions& options);

  const Constants& constants() const { return constants_; }
  const DofMap& dofs() const { return potential_.dofs(); }

  struct Solve {
    const State &before, &start, &end;  ///< the first as `Integrator::begin` reads it
    const Field& position;              ///< before any reset
    const Loading& loading;
    Integrator integrator;
    const Seed& seed;  ///< of which only the read-outs are read
  };

  /// Replaces the derivatives by the solve's end with those by its start, and adds to the others. Returns the
  /// linear solve's error as a multiple of its tolerance.
  double reverse(const Solve& solve, StateCotangents& derivatives, Schedule& by_schedule,
                 Cotangents& cotangents);

  /// Takes the derivatives by a step's end back through the terms' resets, to where its solve ended.
  void reverse_resets(const Loading& loading, const Field& solved, Field& by_position);

  /// Ends a backward pass.
  void deposit(Cotangents& cotangents) const;

 private:
  void replay(const Solve& solve);
  void weigh_reactions(const Loading& loading, const ReadOutWeights& weights, Field& by_position);
  void find_cotangents(const Field& by_position);
  void correct(Field& derivatives, Field& move);
  double solve_adjoint(const Field& by_position, int& iterations);
  void reverse_inertia(const Solve& solve, StateCotangents& by_start, Schedule& by_schedule,
                       Constants& by_constants) const;
  void reverse_embedding(const Field& by_position, Field& by_rest);

  const Model& model_;
  SolverOptions options_;
  Topology topology_;
  Potential potential_;
  Constants constants_;
  std::optional<Preconditioner> preconditioner_;
  StepJacobian jacobian_;
  Gmres gmres_;
  AdjointHistory history_;
  double coasting_ = 0;  // of the last solve
  Iterate iterate_;
  std::optional<FreeMotions> free_;  // in statics, along which the Jacobian is singular
  Field adjoint_, held_adjoint_;
  Field attached_adjoints_;  // what the read-outs of rigids add, for each attached vertex
  Field smooth_adjoint_, derivatives_, load_, correction_;
  Field ungathered_;  // the last derivatives, before those of embedded vertices went to their control points
};

}  // namespace lissom
