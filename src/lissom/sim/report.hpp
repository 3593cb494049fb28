#pragma once

#include <optional>
#include <string>

#include "lissom/math/vector.hpp"

namespace lissom {

/// A force, and its torque about the origin.
struct Wrench {
  Vec3 force, torque;

  void add(const Vec3& more, const Vec3& place) {
    force += more;
    torque += cross(place, more);
  }
  void operator+=(const Wrench& other) {
    force += other.force;
    torque += other.torque;
  }
};

/// What one side of a contact exerts on the other.
struct ContactLoad {
  Wrench total;
  Vec3 friction;  ///< its part of the force; the rest is the normal force
};

/// The load of body `from` on body `on`, with `from` < `on`.
struct BodyContact {
  Index from, on;
  ContactLoad load;
};

/// What acts on a rigid body or region, besides its own weight, loads, fixtures and drives.
struct RigidLoad {
  ContactLoad material;   ///< from other bodies: by contact, and through the vertices attached to it
  ContactLoad colliders;  ///< from colliders
};

struct BondReading {
  Wrench load;            ///< what the material exerts on the substrate through it
  double area = 0;        ///< that is not broken yet
  double dissipated = 0;  ///< the work spent on its damage since the start
};

struct SensorReading {
  Wrench load;  ///< the torque is about `place`
  Vec3 place;
};

/// A body that went round an obstacle within one step, where its straight path crosses it.
struct Detour {
  Index body;
  std::string obstacle;  ///< as "body 'NAME'" or "collider 'NAME'"
};

/// Where a film is furthest past its yield stress, or if it has none, far past the strains that its law
/// suits.
struct Overload {
  Index body, face;  ///< the face counts through the model
  double stress;     ///< von Mises's
};

/// The health and the read-outs of one step.
struct StepReport {
  bool converged = false;
  double residual = 0;   ///< unbalanced force over the force scale, in the worst connected part
  Index worst_body = 0;  ///< the body of that part
  int iterations = 0;    ///< sweeps, two-level iterations and Newton iterations, as the method makes them
  int newton_iterations = 0;  ///< those of them that were Newton's
  int increments = 1;         ///< a static step's load increments, or a dynamic one's substeps
  double seconds = 0;

  std::vector<Wrench> reactions;            ///< what the material exerts on each fixture
  std::vector<ContactLoad> collider_loads;  ///< what the material exerts on each collider
  std::vector<BodyContact> body_contacts;   ///< only those that touch, ascending
  std::vector<double> contact_pressure;     ///< for each vertex; empty if nothing touches
  std::optional<Detour> detour;
  double kinetic_energy = 0;
  double elastic_energy = 0;
  std::vector<Index> inverted_tets;  ///< ascending
  std::vector<Overload> overloads;
  Field limiter_forces;  ///< of either kind, on each vertex, pinned ones too; empty if no film has a limiter

  std::vector<double> outputs;         ///< of all batches
  std::vector<RigidLoad> rigid_loads;  ///< this and the next two: in the order of the model's
  std::vector<SensorReading> sensors;
  std::vector<BondReading> bonds;
  std::vector<double> bond_damage;     ///< for each vertex, the worst of its bonds; empty without any
  std::vector<Index> strained_rigids;  ///< those that fixtures have forced out of shape
  double penetration = 0;              ///< the most that a contact has used of its range
  double truncation = 0;               ///< the share of the surface's proposed moves that the filter cut off
  int rejected_queries = 0;            ///< the iterations in which the analytic step replaced a network's
};

}  // namespace lissom
