#pragma once

#include "lissom/math/aligned.hpp"
#include "lissom/model/topology.hpp"
#include "lissom/solve/sweep/sweep_kernel.hpp"

namespace lissom {

/// Sets of which no two members are neighbours. Greedy, in order, with the lowest free colour.
Lists colour_classes(const Lists& neighbours);

/// A model's vertices in batches of one colour, with the constant streams that the kernels read.
template <class Real>
struct SweepLayout {
  SweepLayout(const Model& model, const Topology& topology, int lanes, bool has_tets = true);

  std::size_t batch_count() const { return first_batch.back(); }

  std::vector<Index> vertex_in;               ///< for each lane of each batch, its vertex or -1
  std::vector<Index> lane_of;                 ///< for each vertex
  std::vector<std::size_t> first_batch{0};    ///< for each colour, and one more
  std::vector<std::uint32_t> first_strip{0};  ///< this and the rest are as in SweepArrays
  std::vector<Strip> strips;
  AlignedVector<std::uint32_t> neighbours;
  AlignedVector<Real> coefficients;
};

}  // namespace lissom
