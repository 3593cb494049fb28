// What keeps a fixture or a collider from its place, and how that is told.
#pragma once

#include "lissom/contact/contact.hpp"
#include "lissom/solve/potential.hpp"

namespace lissom {

/// What a fixture or a collider could not be driven past.
struct Obstacle {
  std::string fixture, first, second;
  Vec3 place;
  bool is_collider = false;  ///< whether `fixture` names one
  bool is_shut = true;       ///< false if the way was only too slow to clear, as a shorter step's may not be
  bool is_jammed = false;    ///< neither side can move at all
  bool is_overlap = false;   ///< it is what a solve has left, and not what the filter has stopped

  std::string message(double time) const;
};

/// The fixture or the collider that is furthest from its place.
struct Lag {
  double distance = 0;
  std::size_t fixture = 0;
  Index vertex = -1, collider = -1;  ///< one of the two
};

Lag lag_of(const Model& model, const Contact& contact, const Loading& loading, const Field& position);
/// The moving collider of a pair, or else a fixture that holds one of its bodies.
Lag driver_of(const Contact& contact, const Pair& pair, const Loading& loading);

bool meets_only_free_parts(Potential& potential, Index collider);
/// A pair that presses a rigid body out of shape.
std::optional<Contact::Overlap> crushed_rigid(const Contact& contact, const Field& position);

/// Of an object, with its kind.
std::string name_of(const ContactSurface& surface, Index index);
Obstacle obstacle_at(const Contact& contact, const Pair& pair, const Lag& lag, const Field& position);

}  // namespace lissom
