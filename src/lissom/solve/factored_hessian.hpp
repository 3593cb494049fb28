#pragma once

#include "lissom/solve/woodbury.hpp"

namespace lissom {

/// Newton steps on a Hessian that was factored at some position. Its constraints and its parts of rank one
/// are kept up to date. `HostHessian` and `DeviceHessian` say where it is, and what its nodes are.
class FactoredHessian {
 public:
  virtual ~FactoredHessian() = default;
  FactoredHessian(const FactoredHessian&) = delete;
  FactoredHessian& operator=(const FactoredHessian&) = delete;

  /// Factors the Hessian, or its positive part if the exact one fails. False if it is not finite.
  /// `Curvature::isotropic` needs no turning, and is not for the coarse space, nor beside another curvature.
  /// The matrix gets `lm_damping` times the inertia on top.
  bool factor(const Field& position, Curvature first_try = Curvature::exact, double lm_damping = 0);
  /// Skips the smaller shifts of the diagonal. With one above the first, the Hessian is the positive one.
  void set_least_shift(double shift) { factor_->least_shift = shift; }
  /// The fraction of a load that an iterative solve may leave.
  void set_accuracy(double fraction) { factor_->accuracy = fraction; }
  /// That of the last factoring.
  Curvature curvature() const { return curvature_; }
  bool has_lm_damping() const { return lm_damping_ > 0; }

  /// Finds the step from an iterate. With one round it is Newton's; more rounds go on towards the least of
  /// the quadratic plus the constraints' own energies. Another damping costs a factoring. False if the matrix
  /// is not finite. It saves work to say that it `is_just_factored` there, with the same constraints.
  bool find_direction(const Iterate& iterate, int rounds, double lm_damping = 0,
                      bool is_just_factored = false);

  /// The fraction of that step which is best for the quadratic plus the constraints, or 1 if that is nearly
  /// so.
  double best_fraction() const { return best_fraction_; }

  /// Tells the filter that this fraction of it is taken.
  void announce(double fraction) const;

  /// to = from + size x that step, with the turns of rigids made true
  void move(const Field& from, double size, Field& to) const;

  /// Turns the factor to a position that the potential has accepted, and brings its constraints up to date.
  /// `solve` then gives the unknowns' linear response to a load, or false if a device finds the matrix
  /// indefinite.
  bool linearise(const Field& position);
  bool solve(const Field& load, Field& move);

  /// Whether its nodes are fewer than the unknowns, so that its solves need sweeps too.
  virtual bool is_coarse() const { return false; }
  /// Whether a factoring that succeeds shows the whole Hessian to be positive.
  virtual bool has_whole_factor() const { return !is_coarse(); }
  /// That a factoring takes of the CPU.
  double multiplications() const { return factor_->cholesky().multiplications(); }
  /// Drops what it keeps from one factoring to the next.
  virtual void invalidate() {}

  /// As `Minimiser::serialise`. Unless it `is_in_use`, the next call must be `factor`.
  virtual void serialise(Archive& archive, bool is_in_use) = 0;

 protected:
  explicit FactoredHessian(const Potential& potential) : potential_(potential) {}

  /// Gives the factor its smooth matrix, with `curvature_` and this damping, and maps the constraints.
  virtual void load(const Field& position, double lm_damping) = 0;
  virtual void load_lm_damping(double lm_damping) = 0;
  /// Follows to an accepted position, and maps the constraints there. False if that needed a factoring which
  /// failed.
  virtual bool update(const Field& position) = 0;
  virtual void map_constraints() = 0;
  /// The rest of that, once `map_` is set.
  void linearise_constraints();
  virtual void gather(const Field& of_vertices, Field& of_nodes) = 0;
  /// to = from + size x the vertices' share of `step_`. Without `from`, that is zero.
  virtual void spread(const Field* from, double size, Field& to) const = 0;

  const Potential& potential_;
  std::unique_ptr<ConstrainedFactor> factor_;
  Curvature curvature_ = Curvature::exact;
  double lm_damping_ = 0;
  ConstraintMap map_;
  Field step_;  ///< on the nodes

 private:
  bool find_step(int rounds, bool is_fresh);

  Woodbury woodbury_;
  std::vector<Response> responses_;  // of the constraints, where they are linearised
  Field gradient_;                   // on the nodes
  std::vector<double> pressings_;    // the normal forces that the step predicts
  double best_fraction_ = 1;
};

/// One of the whole mesh, on the potential's device if it has one. A `tangent` stands in for the membranes.
std::unique_ptr<FactoredHessian> make_whole_hessian(const Potential& potential,
                                                    MembraneTangent* tangent = nullptr);

}  // namespace lissom
