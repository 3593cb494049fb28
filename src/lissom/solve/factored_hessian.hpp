#pragma once

#include "lissom/solve/material_frames.hpp"
#include "lissom/solve/woodbury.hpp"

namespace lissom {

/// Newton steps on a Hessian that was factored at some position, and is turned with the material since.
/// Its constraints and its parts of rank one are kept up to date.
class FactoredHessian {
 public:
  /// The unknowns of a step: the nodes of a coarse grid, every vertex, or the corners of rigids and carriers
  /// alone.
  enum class Space : std::uint8_t { coarse, full, rigids };

  /// A `tangent` stands in for the membranes. The factor is then not turned, except at rigids.
  FactoredHessian(const Potential& potential, Space space, MembraneTangent* tangent = nullptr);
  FactoredHessian(const FactoredHessian&) = delete;
  FactoredHessian& operator=(const FactoredHessian&) = delete;

  /// Factors the Hessian, or its positive part if the exact one fails. False if it is not finite.
  /// `Curvature::isotropic` needs no turning, and is not for the coarse space, nor beside another curvature.
  /// The matrix gets `lm_damping` times the inertia on top.
  bool factor(const Field& position, Curvature first_try = Curvature::exact, double lm_damping = 0);
  /// Skips the smaller shifts of the diagonal. With one above the first, the Hessian is the positive one.
  void set_least_shift(double shift) { factor_.least_shift = shift; }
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
  /// `solve` then gives the unknowns' linear response to a load.
  bool linearise(const Field& position);
  void solve(const Field& load, Field& move);

  /// As `Cholesky::solve_roughly`.
  void solve_roughly() { factor_.solve_roughly(); }
  const Cholesky& cholesky() const { return factor_.cholesky(); }

  /// As `Minimiser::serialise`. Unless it `is_in_use`, the next call must be `factor`.
  void serialise(Archive& archive, bool is_in_use);

 private:
  bool update(const Field& position);
  bool feeds_sweeps() const;
  void gather(const Field& of_vertices, Field& of_nodes);
  template <class Set>
  void spread_step(const Set& set) const;
  void measure_frames(const Field& position, std::vector<Mat3>& rotations);
  void turn_to(std::vector<Mat3> rotations);
  void rotate_rigids(const Field& position);
  void map_constraints();
  BlockMatrix restricted(BlockMatrix hessian) const;
  void follow_contacts();
  void load_lm_damping(double lm_damping);

  const Potential& potential_;
  Space space_;
  MembraneTangent* tangent_;
  std::optional<CoarseSpace> coarse_;
  std::optional<ContactNodes> contact_nodes_;  // likewise
  std::optional<ContactNodes::Parts> parts_;   // of the Hessian, if those may change
  Lists own_pattern_;                          // of the rigids' space
  ConstrainedFactor factor_;
  Curvature curvature_ = Curvature::exact;
  MaterialFrames frames_;
  std::vector<Mat3> factored_rotations_, rotations_, turned_rotations_;  // of the nodes
  std::vector<Mat3>
      turns_;  // of the vertices since the factoring, with the rows and columns of held axes zero
  std::vector<Mat3> factored_poses_;  // the rigids' rotations
  std::vector<double> factored_rigidity_;
  double lm_damping_ = 0;
  std::optional<BlockMatrix> bare_, inertia_;  // the matrix without damping, and a unit of it; made on demand
  ConstraintMap map_;
  Woodbury woodbury_;
  std::vector<Response> responses_;  // of the constraints, where they are linearised
  Field gradient_, step_;            // on the nodes
  std::vector<double> pressings_;    // the normal forces that the step predicts
  double best_fraction_ = 1;
};

}  // namespace lissom
