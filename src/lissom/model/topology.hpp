#pragma once

#include "lissom/math/lists.hpp"
#include "lissom/model/model.hpp"

namespace lissom {

/// Who touches whom in a model.
struct Topology {
  explicit Topology(const Model& model);

  Lists tets_at;     ///< for each vertex, ascending
  Lists neighbours;  ///< for each vertex, itself and those that share a tet with it, ascending
  Lists parts;       ///< the vertices of each connected part, ascending
  std::vector<Index> part_of;
};

}  // namespace lissom
