#pragma once

#include "lissom/energy/membrane.hpp"

namespace lissom {

/// The membranes as a mixed Newton method sees them: each triangle's law is linearised at a stress of its
/// own, which follows what the last linear solve predicted.
///
/// A move along a tangent stretches a film by the square of its turn. That is far more than a stiff film's
/// true strain, so the stress at an iterate is mostly error, and the predicted one is not. Both agree at a
/// solution, so the potential's minimum is kept.
class MembraneTangent {
 public:
  explicit MembraneTangent(const Model& model);
  MembraneTangent(const MembraneTangent&) = delete;
  MembraneTangent& operator=(const MembraneTangent&) = delete;

  /// Takes the damping's reference and the first stresses from the step's start.
  void begin_step(const Field& start, double inverse_dt);

  /// Rounds the laws' corner between slack and taut, and lets each `advance` sharpen it again: a primal-dual
  /// interior-point method. It takes about a dozen iterations however many triangles must change sides.
  /// Its tangent is the linear law's, so a triangle in large strain keeps its true law.
  void soften();

  /// Returns to the true laws, at the present stresses.
  void sharpen();

  /// Adds the tangent stiffness at an iterate. The calls below refer to that iterate, and come in this order.
  void add_hessian(const Field& position, Curvature curvature, BlockMatrix& hessian);

  /// Turns the potential's gradient into the right-hand side of the mixed equations.
  void correct(Field& gradient);

  /// Predicts the stresses for the solution of those equations, `to` - `from`. Returns the most that this
  /// move changes a triangle's deformation gradient: about its turn in radians.
  double predict(const Field& from, const Field& to);

  /// What to add to the potential's rise over a `share` of that move, to have the rise with the membranes
  /// linearised: from the energies, and by the trapezoid rule.
  struct Rise {
    double of_energies = 0, of_slopes = 0;

    void operator+=(const Rise& other) {
      of_energies += other.of_energies;
      of_slopes += other.of_slopes;
    }
  };
  Rise excess(const Field& from, const Field& to, double fraction) const;

  /// Goes that share of the way to the predicted stresses.
  void advance(const Field& from, const Field& to, double fraction);

 private:
  // One triangle's share of a membrane or of a limiter. Tensors are those of `tension_cone.hpp`, and stresses
  // are over the layer's stiffness.
  struct Layer {
    Triangle face;
    RestTriangle<double> rest;
    const FilmLaw<double>* law;
    bool is_limiter;
    StressFloor<double> floor;
    double least_stress = 0;

    double gain = 1;  // those of `DampedMembrane`
    Vec3 shift;

    bool is_soft = false;
    Vec3 own_strain;        // where the true law is linearised
    Vec3 tension, wrinkle;  // or, if it is soft
    Vec3 nonlinear_strain;  // the elastic strain under that tension, less the linear law's

    // At the iterate. `miss` is the strain beyond what `stress` accounts for.
    Tangents<double> tangents;
    Mat3 modulus;
    Vec3 strain, stress, miss, true_stress;
    double true_energy = 0;
    Vec3 strain_change;  // predicted

    Tangents<double> last_change;
    double brake = 0;  // a tension that only the stiffness sees

    double weight() const {
      return (is_limiter ? law->limiter_stiffness : law->stiffness) * gain * rest.area();
    }
    MembraneState<double> state_at(const Vec3& at) const;
    Vec3 offset() const { return {-least_stress / gain, 0, 0}; }
    Vec3 elastic_strain_of(const Vec3& some_stress) const;
    void note_nonlinearity(const MembraneState<double>& state);
    bool is_nearly_linear(const Vec3& some_stress) const;
    void sharpen();
    void linearise(const Field& position, double softening, Curvature curvature);
    void brake_swings(const Tangents<double>& change);
    bool advance_softly(double fraction, double softening);
  };

  std::vector<FilmLaw<double>> laws_;  // of the films
  std::vector<Layer> layers_;
  Lists corners_at_;          // for each vertex, 3 x layer + corner
  std::vector<Vec3> forces_;  // likewise
  double softening_ = 0, first_softening_ = 0;
};

}  // namespace lissom
