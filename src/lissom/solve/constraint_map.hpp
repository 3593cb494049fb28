#pragma once

#include "lissom/energy/constraint.hpp"
#include "lissom/solve/contact_nodes.hpp"
#include "lissom/solve/dof_map.hpp"

namespace lissom {

/// The linear map B from the unknowns of a factored Hessian to the offsets of the constraints.
class ConstraintMap {
 public:
  /// Without a coarse space the nodes are the vertices. `turn_of` takes each vertex's share of the unknowns
  /// to its move.
  void reset(std::span<const Constraint> constraints, const DofMap& dofs, const CoarseSpace* coarse,
             const ContactNodes* own_nodes, const std::function<Mat3(Index)>& turn_of);

  struct Entry {
    Index node;
    Index vertex;  ///< one that moves with the node
    Mat3 block;
    double weight;  ///< if the block is that times the identity, and else 0
  };

  std::span<const Entry> operator[](std::size_t constraint) const {
    return {entries_.data() + first_[constraint], entries_.data() + first_[constraint + 1]};
  }

  Vec3 offset(std::size_t constraint, const Field& unknowns) const;

  /// vector += B^T force
  void add_force(std::size_t constraint, const Vec3& force, Field& vector) const;

  /// The pattern with the blocks of every constraint that is stiff or near added.
  Lists widen(const Lists& pattern, std::span<const Response> responses) const;

  /// matrix += B^T H B. False, with the matrix spoiled, if its pattern lacks a block.
  bool add_hessians(std::span<const Response> responses, BlockMatrix& matrix) const;

 private:
  std::vector<std::size_t> first_{0};
  std::vector<bool> is_near_;
  std::vector<Entry> entries_;  // for each constraint, by ascending node
};

}  // namespace lissom
