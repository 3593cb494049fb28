#pragma once

#include "lissom/energy/constraint.hpp"
#include "lissom/solve/contact_nodes.hpp"
#include "lissom/solve/dof_map.hpp"

namespace lissom {

/// The linear map B from the unknowns of a factored Hessian to the offsets of the constraints.
class ConstraintMap {
 public:
  ConstraintMap() = default;
  ConstraintMap(const ConstraintMap&) = delete;
  ConstraintMap& operator=(const ConstraintMap&) = delete;

  /// Without a coarse space the nodes are the vertices. `turn_of` takes each vertex's share of the unknowns
  /// to its move.
  void reset(std::span<const Constraint> constraints, const DofMap& dofs, const CoarseSpace* coarse,
             const ContactNodes* own_nodes, const std::function<Mat3(Index)>& turn_of);

  struct Entry {
    Index node;
    Index vertex;       ///< one that moves with the node
    const Mat3* block;  ///< or null, as among films, where it is `weight` times the identity
    double weight;
  };

  /// By ascending node.
  std::span<const Entry> operator[](std::size_t constraint) const {
    const Chunk& chunk = chunks_[constraint / chunk_size];
    return {chunk.entries.data() + chunk.first[constraint % chunk_size],
            chunk.entries.data() + chunk.first[constraint % chunk_size + 1]};
  }

  Vec3 offset(std::size_t constraint, const Field& unknowns) const {
    Vec3 sum;
    for (const auto& [node, vertex, block, weight] : (*this)[constraint])
      sum += block != nullptr ? *block * unknowns[node] : weight * unknowns[node];
    return sum;
  }

  /// vector += B^T force
  void add_force(std::size_t constraint, Vec3 force, Field& vector) const {
    if (force == Vec3()) return;
    for (const auto& [node, vertex, block, weight] : (*this)[constraint])
      vector[node] += block != nullptr ? transposed(*block) * force : weight * force;
  }

  /// The pattern with the blocks of every constraint that is stiff or near added.
  Lists widen(const Lists& pattern, std::span<const Response> responses) const;

  /// matrix += B^T H B. False, with the matrix spoiled, if its pattern lacks a block.
  bool add_hessians(std::span<const Response> responses, BlockMatrix& matrix) const;

 private:
  static constexpr std::size_t chunk_size = 128;

  // The constraints that one thread maps.
  struct Chunk {
    std::array<Index, chunk_size + 1> first{};
    std::array<bool, chunk_size> is_near{};
    std::vector<Entry> entries;
    std::vector<Mat3> blocks;
  };
  std::vector<Chunk> chunks_;
};

}  // namespace lissom
