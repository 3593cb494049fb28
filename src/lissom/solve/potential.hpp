#pragma once

#include <memory>

#include "lissom/contact/contact.hpp"
#include "lissom/energy/bending/bending.hpp"
#include "lissom/energy/carrier_energy.hpp"
#include "lissom/energy/rigidity.hpp"
#include "lissom/energy/term.hpp"
#include "lissom/energy/ties.hpp"
#include "lissom/solve/embedding.hpp"
#include "lissom/solve/part_sweep.hpp"
#include "lissom/solve/sweep/sweep.hpp"

namespace lissom {

class MembraneTangent;

/// A point of a potential, with the value and the gradient there.
struct Iterate {
  Field position;
  Field gradient;  ///< by the unknowns; on a held axis, the force that the fixture supplies
  EnergySums energy;
  /// For each of `Potential::attached`, its own gradient without contact, and in a region without the terms.
  Field attached;
};

/// How much higher `to` lies than `from` by the trapezoid rule, which is exact for a quadratic.
double trapezoid_rise(const Iterate& from, const Iterate& to);

/// What one step minimises: anchors, solids, films, rigids, carriers, contact, ties and further terms.
/// Minimisers see nothing else of the scene.
class Potential {
 public:
  /// The model and the topology must outlive the potential.
  Potential(const Model& model, const Topology& topology);

  /// The stepper fills these in, and then calls `begin_step`.
  Anchors anchors;
  std::vector<std::unique_ptr<Term>> terms;
  Rigidity rigidity;
  Ties ties;

  /// `start` must stay as it is during the step. `inverse_dt` is zero in statics.
  void begin_step(const Field& start, double inverse_dt, std::span<const Grip> grips = {});

  const Model& model() const { return model_; }
  const Topology& topology() const { return topology_; }
  const Embedding& embedding() const { return embedding_; }
  /// The vertices of soft bodies that ride on rigids.
  std::span<const Index> attached() const { return attached_; }
  bool is_in_region(Index vertex) const {
    return topology_.rigid_of[vertex] >= 0 && model_.rigids[topology_.rigid_of[vertex]].body < 0;
  }
  std::span<const double> part_masses() const { return part_masses_; }
  /// The material at a part's first vertex, which stands for the part in rough estimates.
  Material material_of_part(Index part) const;
  /// For each part, 1 for an axis along which no fixture holds any of it.
  std::span<const Vec3> free_axes() const { return free_axes_; }
  const Field& start() const { return *start_; }
  double inverse_dt() const { return inverse_dt_; }

  /// Computes the energy and the gradient at the iterate's position, after putting all riders in
  /// place.
  void evaluate(Iterate& iterate) {
    evaluate_unguarded(iterate);
    add_contact(iterate);
  }

  /// Its two halves. Only the first may be given a position that has not passed the guard.
  void evaluate_unguarded(Iterate& iterate);
  void add_contact(Iterate& iterate);

  /// How much higher `to` lies than `from`: infinite if it is not finite, and taken from the gradients
  /// where the difference of the energies would be lost in rounding.
  double rise(const Iterate& from, const Iterate& to) const;

  /// A bound on the rounding in an iterate's energy.
  double rounding_of(const Iterate& iterate) const {
    // A membrane's energy has no large terms that cancel: its rounding is that of the strain times the
    // stress.
    const double of_films = 0.01 * std::sqrt(film_modulus_ * std::abs(iterate.energy.elastic));
    return 1e-12 * (cancelled_energy_ + of_films + rigid_energy_ + std::abs(iterate.energy.total));
  }

  /// Whether the first energy is higher by more than rounding, or not finite.
  bool is_clearly_above(const Iterate& first, const Iterate& second) const {
    return !(first.energy.total - second.energy.total <= rounding_of(second));
  }

  /// The elastic energy over the shear modulus times the volume: about the mean squared strain.
  double squared_strain(const Iterate& iterate) const {
    return iterate.energy.elastic /
           std::max(cancelled_energy_ + film_modulus_, std::numeric_limits<double>::min());
  }

  /// Whether a tet is inside out, or the mean strain is beyond about a tenth.
  bool is_distorted(const Iterate& iterate) const {
    return iterate.energy.inverted_corners > 0 || squared_strain(iterate) > 0.01;
  }

  /// Tells the terms and contact that the minimiser has moved on to this iterate, whose energy and gradient
  /// then have the friction of its own normal forces.
  void follow(Iterate& iterate);

  /// Takes friction's limits this share of the way back to what they were before the last `follow`, and
  /// brings the iterate up to date.
  void lag_friction(double share, Iterate& iterate);

  /// Every move must pass here. Shortens it until no surfaces cross on the way, and returns the least share
  /// of it that is left to any vertex. `from` is the last iterate followed, or the start.
  /// Moving colliders go `collider_share` of the way that they have left, through the same guard.
  double guard(const Field& from, Field& to, Restraint restraint, double collider_share = 0);

  /// Null if the model has no contact.
  Contact* contact() { return contact_.get(); }
  const Contact* contact() const { return contact_.get(); }
  /// Whether any surfaces are near each other, or a move of this step was cut because they would have met.
  bool has_met() const { return contact_ && !(contact_->links().empty() && contact_->last_hits().empty()); }
  /// Contact's, then the ties'.
  std::span<const Link> links() const {
    return contact_ && ties.links.empty() ? contact_->lumped_links() : links_;
  }

  /// The forces of `terms` alone.
  void term_forces(const Field& position, Field& force) const;

  /// Makes sweeps of Vertex Block Descent, during which the terms' forces stay as they were before, and
  /// contact acts through its links. Bending acts through forces that are renewed between sweeps. Rigids and
  /// carriers stay where they are.
  template <class Real>
  void relax(Sweep<Real>& sweep, Field& position, int sweeps);
  Sweep<double>& sweep() { return sweep_; }

  /// Likewise moves each part that has one of those, as a whole.
  void relax_parts(Field& position);

  /// Sets another sweep up for this step.
  template <class Real>
  void prepare(Sweep<Real>& sweep) const {
    sweep.begin_step(anchors, *start_, inverse_dt_);
    if (!embedding_.is_identity()) sweep.set_free(swept_);
  }

  /// The Hessian, without the links, by the unknowns; the rows and columns of held axes and of riders are
  /// zero. A `tangent` stands in for the membranes' part.
  BlockMatrix hessian(const Field& position, Curvature curvature, MembraneTangent* tangent = nullptr) const;
  const Lists& pattern() const { return embedding_.is_identity() ? vertex_pattern() : folded_pattern_; }

  /// Sets how much of bending the Hessian holds; all of it at first. That changes `pattern`, so it must come
  /// before any Hessian or factor that is to be used.
  void set_bending_width(BendingWidth width);
  const Bending& bending() const { return bending_; }
  const CarrierEnergy& carrier_energy() const { return carrier_energy_; }

 private:
  void gather_links();
  bool freeze_forces(const Field& position);
  const Lists& vertex_pattern() const { return bending_.empty() ? topology_.neighbours : bending_pattern_; }
  void freeze_bending(const Field& position, const Field& other_forces);

  const Model& model_;
  const Topology& topology_;
  Sweep<double> sweep_;
  std::unique_ptr<Contact> contact_;
  Embedding embedding_;
  PartSweep part_sweep_;
  CarrierEnergy carrier_energy_;
  mutable Bending bending_;  // its Hessian shares the scratch space of its energy
  BendingWidth bending_width_ = BendingWidth::plate;
  Lists bending_pattern_, folded_pattern_;
  int sweeps_per_bending_ = 0;           // for which its forces stay as they are
  std::vector<double> swept_stiffness_;  // the anchors', and springs that stand in for bending's
  Field frozen_force_;
  std::vector<Index> attached_;
  Field swept_;  // the free axes, without those of rigids and carriers
  bool sweeps_anything_ = true;
  std::vector<Link> links_;
  LinkedVertices linked_;
  const Field* start_ = nullptr;
  double inverse_dt_ = 0;
  double cancelled_energy_;  // the size of the terms that cancel in the elastic energy
  double film_modulus_ = 0;  // the films' shear modulus times their volume
  double rigid_energy_ = 0;  // likewise, in the rigids' at the strain that they may have
  std::vector<double> part_masses_;
  Field free_axes_, force_;
};

}  // namespace lissom
