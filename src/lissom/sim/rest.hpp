// When a model may be left at rest without a solve.
#pragma once

#include "lissom/model/loading.hpp"
#include "lissom/model/options.hpp"

namespace lissom {

/// The diagonals of their boxes at rest.
std::vector<double> body_sizes(const Model& model);

/// Whether no vertex moves in a step by more than the tolerance squared times its body's size.
bool is_nearly_still(const Model& model, std::span<const double> sizes, const State& state,
                     const SolverOptions& options);

/// Whether the fixtures and the loads are the same under both loadings, and no collider moves near the
/// bodies.
bool is_undisturbed(const Model& model, const State& state, const Loading& before, const Loading& after);

}  // namespace lissom
