#pragma once

#include <functional>
#include <memory>

#include "lissom/base/error.hpp"
#include "lissom/geometry/mass.hpp"
#include "lissom/model/state.hpp"

namespace lissom {

struct Cotangents;

/// The derivatives of one loss by all that a run was made of. It refers to the recording's model, which must
/// outlive it.
class Sensitivity {
 public:
  explicit Sensitivity(std::shared_ptr<const Cotangents> cotangents);

  /// The loss of a run of `plus` less that of a run of `minus`, to first order. Both are the model with one
  /// parameter moved a little either way, as a scene loads it. So this covers all that follows from that
  /// parameter: masses, placements, formulas, and the defaults of contact. Throws InputError, with the
  /// reason, if the two differ in a way that is not differentiated.
  double change(const Model& minus, const Model& plus) const;

  /// By each tet's own material. Here and in `rest`, the defaults of contact stay as they are.
  struct Elements {
    std::vector<double> mu, lam, density, damping;
    Extras<std::vector<double>> extras;  ///< each at fixed mu and lam
  };
  Elements elements() const;

  /// Gives the model with one body's mesh moved a little, by a row for each of its vertices.
  using Reload = std::function<Model(const Field& move)>;

  /// By the placed rest position of each vertex of one body's mesh. Unless the recording was given its start,
  /// the first position moves with it. A rigid body keeps its mass, centre and inertia. A bonded body needs
  /// `reload`. Throws InputError for a body whose shape is not differentiated.
  Field rest(Index index, const Reload& reload = {}) const;

  /// The part of that, or of one by the first positions, which passes through the constants of bonds.
  Field through_bonds(Index index, const Reload& reload) const;

  /// By a rigid body's mass, centre and spread.
  MassMoments mass_moments(Index index) const;

  /// By the placed vertices of a mesh collider. Throws InputError if contact has met fewer.
  const Field& collider_vertices(Index index) const;

  /// By the model's own start, from which drives and bonds measure.
  const Field& reference_position() const;

  /// By the first state. What is embedded in a rigid has none of its own: it is on its control points.
  const Field& initial_position() const;
  const Field& initial_velocity() const;

  /// By what is prescribed in one step, in the order of the model's lists.
  struct Step {
    /// By the value of each fixture's `components` that this step reads: a displacement at its end, or a
    /// velocity that holds throughout it.
    Field fixture_components;
    std::vector<double> fixture_degrees;
    /// By each collider's `translate` and `degrees` at the step's end. One without a motion has the first
    /// too.
    Field collider_translations;
    std::vector<double> collider_degrees;
    Field forces;                  ///< of the point loads
    std::vector<double> formulas;  ///< of all batches
  };
  std::vector<Step> steps() const;

  /// The iterations of all linear solves, and what was accepted although it fell short.
  int iterations() const;
  const std::vector<Warning>& warnings() const;

 private:
  std::shared_ptr<const Cotangents> cotangents_;
};

}  // namespace lissom
