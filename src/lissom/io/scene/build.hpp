// The last stage of loading: from a checked document to a Scene. Each function throws InputError.
#pragma once

#include "lissom/io/scene/selectors.hpp"
#include "lissom/io/scene/translate.hpp"
#include "lissom/model/scene.hpp"

namespace lissom::scene {

/// The solver's and the run's options.
void build_options(const Node& root, Form form, Scene& scene);

/// The bodies with their materials and regions.
void build_solids(std::span<const PlacedBody> bodies, std::span<const Selector> selectors, Scene& scene);

void build_fixtures(const Node& root, std::span<const Selector> selectors, Scene& scene);

void build_loads(const Node& root, std::span<const PlacedBody> bodies, std::span<const Selector> selectors,
                 Scene& scene);

/// The colliders that are enabled. Call it after the fixtures, whose names they must not take.
void build_colliders(const Node& contact, const std::filesystem::path& folder, Scene& scene);

/// The keys of a collider's entry that its kind does not read.
std::vector<const Node*> foreign_keys(const Node& collider);

/// The contact options and colliders. Call it after the bodies and their fixtures.
void build_contact(const Node& root, Form form, const std::filesystem::path& folder, Scene& scene);

/// Notes every key that the user wrote and that changes nothing in the built scene.
void note_idle_keys(const Node& root, Scene& scene);

/// The time in an entry's `until` key, or forever.
inline double release_time(const Node& entry) {
  const Node* until = entry.find("until");
  return until != nullptr ? until->number() : forever;
}

}  // namespace lissom::scene
