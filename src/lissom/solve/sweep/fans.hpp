// The films' strips: the fan of triangles round a vertex. See sweep_kernel.hpp.
#pragma once

#include "lissom/model/topology.hpp"
#include "lissom/solve/sweep/strips.hpp"
#include "lissom/solve/sweep/sweep_kernel.hpp"

namespace lissom {

/// Appends the slots that visit each triangle of a film at this vertex, if the film has that kind of layer.
/// A slot's `tet` is the face.
void append_fan(const Model& model, const Topology& topology, Index vertex, Strip::Kind kind,
                std::vector<Slot>& slots);

/// Writes one lane of a fan. `coefficients` points at that lane of the strip's first pack.
template <class Real>
void write_fan(const Model& model, Index vertex, std::span<const Slot> slots, Strip::Kind kind, int lanes,
               Real* coefficients);

}  // namespace lissom
