#pragma once

#include <filesystem>

#include "lissom/base/error.hpp"
#include "lissom/model/options.hpp"
#include "lissom/model/state.hpp"

namespace lissom {

/// What a selector picked.
struct Selection {
  std::string name;
  std::vector<Index> vertices;  ///< ascending, in the model's numbering
};

/// The tets of a body that have one material: a region, or all that its regions leave.
struct Region {
  std::string name;  ///< empty for the body's own material
  Index body = 0;
  Index material = 0;  ///< into the model's materials
  std::vector<Index>
      varied;  ///< its tets, counted within the body, if arrays give each a material of its own
};

/// A parameter path, and its value as text.
using Setting = std::pair<std::string, std::string>;

/// A run that release 0.1.0 began goes on with its linear tets, and with what it called `neo_hookean`.
enum class Defaults : std::uint8_t { present, first_release };

/// Everything that a run needs, checked and ready.
struct Scene {
  std::filesystem::path file;
  std::vector<std::filesystem::path> tables;  ///< that it reads, and that a result must not replace
  Model model;
  Field added_velocity;  ///< for each vertex at the start, beyond its body's; empty for none
  SolverOptions solver;
  RunOptions run;
  std::vector<Selection> selections;
  std::vector<Region> regions;
  std::vector<std::vector<MeshGroup>> groups;   ///< for each body, in its own numbering
  std::optional<std::filesystem::path> output;  ///< the scene's `output` key
  Notes notes;
  std::vector<Warning> warnings;  ///< doubts that are known before the first step
  std::vector<Setting> settings;  ///< what the user wrote, by which a resumed run knows its scene
  Defaults defaults = Defaults::present;

  /// The state from which a run starts.
  State start() const {
    State state = initial_state(model);
    for (std::size_t i = 0; i < added_velocity.size(); ++i) state.velocity[i] += added_velocity[i];
    return state;
  }
};

}  // namespace lissom
