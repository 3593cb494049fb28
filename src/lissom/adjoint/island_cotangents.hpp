#pragma once

#include "lissom/adjoint/constants.hpp"
#include "lissom/model/submodel.hpp"

namespace lissom {

/// These bodies, as `Islands` steps them.
std::shared_ptr<const Submodel> island_of(const Model& whole, std::vector<Index> bodies);

/// Adds what a backward pass has found for an island to that of the whole.
void add_island(const std::shared_ptr<const Submodel>& part, const std::shared_ptr<Cotangents>& own,
                Cotangents& all);

}  // namespace lissom
