// How a kind of term comes into a scene.
#pragma once

#include "lissom/io/scene/keys.hpp"
#include "lissom/io/scene/selectors.hpp"
#include "lissom/model/scene.hpp"

namespace lissom::scene {

/// The one namespace of all that a result reads out by name.
class ReadOutNames {
 public:
  /// Gives `name` to the thing that `entry` defines, which `what` describes, as in "a fixture". It has a
  /// `source` if a sensor can read it. Throws InputError if the name is taken.
  void claim(const std::string& name, std::string_view what, const Node& entry,
             std::optional<Sensor::Source> source = {});

  bool has(const std::string& name) const { return owners_.contains(name); }

  /// What a sensor's `name` names. Throws InputError.
  Sensor::Source source_named(const Node& name) const;

 private:
  struct Owner {
    std::string description;
    std::optional<Sensor::Source> source;
  };
  std::map<std::string, Owner> owners_;
};

/// A scene that is being built. A feature finds it with its bodies, rigids and fixtures, for a kind that
/// `articulates` also with its colliders, and for one that `joins` with its start too.
struct Site {
  const Node& root;
  Form form;
  const std::filesystem::path& folder;  ///< in which its files lie
  std::span<const PlacedBody> bodies;
  std::span<const Selector> selectors;
  ReadOutNames& names;
  Scene& scene;

  /// The boundary faces of an entry's `body`, `selector` or both, by their corners and wound as the model has
  /// them. `what` is to act on them. Throws InputError if there are none.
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
