#pragma once

#include "lissom/energy/inertia_term.hpp"
#include "lissom/solve/sweep/constrained_vertices.hpp"
#include "lissom/solve/sweep/layout.hpp"

namespace lissom {

/// Coloured Gauss-Seidel sweeps over inertia, solids and membranes, in float or double, on a private copy of
/// the positions in the kernels' order.
template <class Real>
class Sweep {
 public:
  Sweep(const Model& model, const Topology& topology, InstructionSet set = preferred_instruction_set(),
        bool has_tets = true);

  /// `inverse_dt` scales the viscosity, which acts against the change since `start`.
  void begin_step(const InertiaTerm& inertia, const Field& start, double inverse_dt);

  /// Replaces the inertia term's forces.
  void set_forces(const Field& force);

  /// Replaces the inertia term's stiffnesses.
  void set_stiffness(std::span<const double> stiffness);
  /// Replaces the inertia term's free axes.
  void set_free(const Field& free) { set_inertia_vectors(InertiaPacks::free, free); }

  /// The line search's grid, or none for full steps.
  void set_step_sizes(std::span<const double> sizes);

  /// Scales each step that no line search sizes; 1 at first.
  void set_relaxation(double factor) { relaxation_ = Real(factor); }
  double relaxation() const { return relaxation_; }

  /// Lets the sweeps that follow a `load` reuse the vertices' Hessians from the first of them. That suits
  /// small moves. Films, constraints and a line search still have new ones.
  void keep_hessians(bool is_wanted) { keeps_hessians_ = is_wanted; }

  void load(const Field& position);

  /// Writes the axes that are `free`, and leaves the others as they are.
  void store(const Field& free, Field& position) const;

  /// Leaves the moves of these vertices to `constrained`, which must stay as it is, or to nobody if it is
  /// null.
  void set_constrained(ConstrainedVertices* constrained);

  /// One sweep: each vertex takes one step, colour after colour.
  void relax();

  /// The energy at the loaded positions, and its gradient on every axis, held or free.
  EnergySums evaluate(Field& gradient);

 private:
  SweepArrays<Real> arrays();
  void pack(const Field& position, AlignedVector<Real>& points) const;
  void set_inertia_vectors(int first_pack, const Field& values);

  void move_constrained(std::size_t colour);

  SweepKernels<Real> kernels_;
  SweepLayout<Real> layout_;
  AlignedVector<Real> position_, start_, gradient_, inertia_packs_;
  std::vector<Real> step_sizes_;
  ConstrainedVertices* constrained_ = nullptr;
  Lists constrained_by_colour_;
  std::vector<std::int32_t> block_of_;
  AlignedVector<Real> blocks_, factors_;
  bool keeps_hessians_ = false, has_factors_ = false;
  Vec3 origin_;  // subtracted from positions, to spend the digits of a float on the shape
  Real inverse_dt_ = 0, relaxation_ = 1;
};

}  // namespace lissom
