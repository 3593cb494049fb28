#pragma once

#include <filesystem>

#include "lissom/base/error.hpp"
#include "lissom/model/model.hpp"
#include "lissom/model/options.hpp"

namespace lissom {

/// What a selector picked.
struct Selection {
  std::string name;
  std::vector<Index> vertices;  ///< ascending, in the model's numbering
};

/// Everything that a run needs, checked and ready.
struct Scene {
  std::filesystem::path file;
  Model model;
  SolverOptions solver;
  RunOptions run;
  std::vector<Selection> selections;
  std::optional<std::filesystem::path> output;  ///< the scene's `output` key
  Notes notes;
  std::vector<Warning> warnings;  ///< doubts that are known before the first step
};

}  // namespace lissom
