// How a kind of term comes into a scene.
#pragma once

#include "lissom/io/scene/key.hpp"
#include "lissom/io/scene/read_out_names.hpp"
#include "lissom/io/scene/selectors.hpp"
#include "lissom/model/scene.hpp"

namespace lissom::scene {

/// A scene that is being built. A feature finds it with its bodies, rigids and fixtures, and for a kind that
/// `joins` also with its colliders and its start.
struct Site {
  const Node& root;
  Form form;
  const std::filesystem::path& folder;  ///< in which its files lie
  std::span<const PlacedBody> bodies;
  std::span<const Selector> selectors;
  ReadOutNames& names;
  Scene& scene;

  /// The boundary faces of an entry's `body`, `selector` or both, wound as the model has them. `what` is to
  /// act on them. Throws InputError if there are none.
  std::vector<Triangle> faces_of(const Node& entry, std::string_view what) const;
};

/// A row of the table of physics.
struct Feature {
  const TermKind* kind;
  Key (*keys)();               ///< of the list that its kind names; null if another has that list's
  void (*build)(const Site&);  ///< adds its batches to the model, or throws InputError
  /// May cut the bodies' meshes, before anything is made of them.
  void (*cut)(const Node& root, std::span<PlacedBody>, const std::filesystem::path& folder, Notes&) = nullptr;
};

/// The table, in `terms/table.cpp`.
std::span<const Feature> features();

}  // namespace lissom::scene
