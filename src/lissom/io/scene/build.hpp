// The last stage of loading: from a checked document to a Scene. Each function throws InputError.
#pragma once

#include "lissom/io/scene/feature.hpp"

namespace lissom::scene {

/// The solver's and the run's options.
void build_options(const Node& root, Form form, Scene& scene);

/// The bodies of every kind. Each is appended by the function of its kind, below.
void build_bodies(const Site& site);
Body& build_solid(const PlacedBody& placed, std::span<const Selector> selectors, Scene& scene);
Body& build_film(const PlacedBody& placed, Scene& scene);
Body& build_rigid_surface(const PlacedBody& placed, Scene& scene);

/// A solid's constants, from its `material` key. An array gives the value of `tet`.
Material solid_material(const Node& material, std::size_t tet = 0);

/// That of a region within a body whose key is `of_body`, which gave `base`. What it leaves out is the
/// body's.
Material region_material(const Node& material, const Node& of_body, const Material& base);

/// The viscosity over the modulus, if a `material` gives its damping as a loss factor or a damping ratio.
std::optional<double> retardation_of(const Node& material);

/// The law and the constants of a rubber, without lam.
Material incompressible_rubber(const Node& material);
/// Notes the stretch at which a rubber's law gives way, if it does.
void note_instability(const Node& node, const Material& material, Notes& notes);
/// Whether only the laws that have constants of their own read this key.
bool is_law_key(std::string_view name);

/// A placed rigid body's mass, from its shape and its keys. It fills the surface if that is closed or only
/// leaky, and else lies on it. Throws InputError.
MassMoments rigid_mass(const PlacedBody& body, Notes& notes);

/// The box that has the inertia of a rigid body without a mesh, before it is placed.
Mesh inertia_box(const Node& body);

/// A rigid body or region. `others` are further names that would have done.
Index rigid_named(const Node& name, const Model& model, std::vector<std::string> others = {});

/// The rigid bodies' masses and attachments, and the rigid regions. Call it after the bodies.
void build_rigids(const Site& site);

/// Throws InputError at `key` if any of the body's vertices are embedded in a rigid. `what` is what they
/// cannot do.
void refuse_embedded(const Node& key, const Body& body, const Model& model, std::string_view what);

/// Call it after all that a sensor can read.
void build_sensors(const Site& site);

/// A `rotate` key that follows the time.
Rotation turn_of(const Node& rotate);

/// The `motion` key of a collider's entry.
Motion motion_of(const Node& entry, const Collider& collider, const Site& site);

void build_fixtures(const Site& site);

/// The masses and forces.
void build_loads(const Site& site);

/// The colliders that are enabled, and without contact only the frames. One without a name takes one that is
/// still free.
void build_colliders(const Site& site);

/// Of its rest shape. A plane's is its point nearest to the origin.
Vec3 middle_of(const Collider& collider);

/// The keys of a collider's entry that its kind does not read.
std::vector<const Node*> foreign_keys(const Node& collider);

/// The contact options and colliders. Call it after the bodies and their fixtures.
void build_contact(const Site& site);

/// Parts what touches or overlaps at the start. Call it after contact and the joints.
void separate_bodies(const Site& site);

/// The bodies' `positions`, and velocities for each vertex. Call it after contact.
void build_start(std::span<const PlacedBody> bodies, Scene& scene);

/// Throws InputError at `key` unless the start, which is not mended, is clear of all else.
void refuse_overlap(const Node& key, Model& model);

/// The solids' carriers. Call it last: their corners follow the start and the fixtures.
void build_carriers(const Node& root, Scene& scene);

/// The options of `Method::learned`. Call it after the carriers.
void build_learned(const Site& site);
/// Leaves the platform a GPU only if the model will run there, and notes what will not.
void settle_platform(Scene& scene);

/// Refuses two motions for one corner of a carrier.
void check_carried_fixtures(const Node& entries, const Scene& scene);

/// Notes every key that the user wrote and that changes nothing in the built scene.
void note_idle_keys(const Node& root, Scene& scene);

/// The enum whose values are in the order of this key's choices.
template <class Choice>
Choice choice_of(const Node& node) {
  const Key::Names& names = node.rule->values;
  return Choice(std::ranges::find(names, node.text) - names.begin());
}

/// The time in an entry's `until` key, or forever.
inline double release_time(const Node& entry) {
  const Node* until = entry.find("until");
  return until != nullptr ? until->number() : forever;
}

}  // namespace lissom::scene
