#pragma once

#include <optional>

#include "lissom/math/cholesky.hpp"
#include "lissom/solve/constraint_map.hpp"
#include "lissom/solve/potential.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom {

class Archive;

/// The factor of a smooth matrix, which seldom changes, plus the Hessians of constraints, which change often.
class ConstrainedFactor {
 public:
  /// `pattern` is the smooth matrix's, and must outlive the factor. `ordering` serves the patterns that
  /// constraints widen.
  ConstrainedFactor(const Potential& potential, const Lists& pattern, Ordering ordering);
  /// On a device, whose own part adds to the smooth matrix. It must outlive the factor.
  ConstrainedFactor(const Potential& potential, const Lists& pattern, DeviceSystem& device);

  /// Follows a change of that pattern. It needs a smooth matrix next.
  void replan();

  /// Takes a new smooth matrix, which is not factored until `factor`.
  void set_smooth(BlockMatrix smooth) {
    smooth_.emplace(std::move(smooth));
    is_smooth_new_ = true;
  }
  const BlockMatrix& smooth() const { return *smooth_; }
  /// A matrix of zeros for the next `set_smooth`, in the memory of the last.
  BlockMatrix recycle_smooth();

  /// Shifts the diagonal as little as will do, up to `largest_shift`. False if that is not enough.
  bool factor(const ConstraintMap& map, std::span<const Response> responses, double largest_shift);

  /// The same, but only if the constraints of some part are now much stiffer or softer than those in the
  /// factor.
  bool refresh(const ConstraintMap& map, std::span<const Response> responses, double largest_shift);

  double least_shift = 0;
  double accuracy = tuning::linear_accuracy;  ///< as `DeviceSystem::solve` has it

  /// False if a device finds only now that the matrix is indefinite.
  bool solve(Field& vector);
  /// product += the smooth matrix x vector
  void add_smooth_product(const Field& vector, Field& product) const;
  /// As `Cholesky::solve_roughly`.
  void solve_roughly() { is_rough_ = true; }
  const Cholesky& cholesky() const { return cholesky_; }
  int factorings() const { return factorings_; }

  /// The patterns; and if the factor `is_in_use`, the matrix from which it is made again on reading.
  void serialise(Archive& archive, bool is_in_use);

 private:
  // What constraints add to a node's diagonal block: along their normals, and across them.
  struct NodeStiffness {
    Index node, part;
    std::array<Mat3, 2> blocks;
  };
  std::vector<NodeStiffness> stiffness_of(const ConstraintMap& map,
                                          std::span<const Response> responses) const;
  bool differs_much(std::span<const NodeStiffness> now) const;
  void add_constraints(const ConstraintMap& map, std::span<const Response> responses);
  void plan(bool has_order);
  bool factor(const ConstraintMap& map, std::span<const Response> responses, std::vector<NodeStiffness> now,
              double largest_shift);

  const Potential& potential_;
  const Lists& smooth_pattern_;
  Ordering ordering_;
  Lists pattern_, last_needed_;
  Cholesky cholesky_;
  DeviceSystem* device_ = nullptr;  // in its place
  std::optional<BlockMatrix> smooth_,
      constrained_;            // the second is what was factored, once there have been constraints
  bool is_smooth_new_ = true;  // to the factor and to `constrained_`
  double shift_ = 0, ordered_multiplications_ = 0;  // the second of the pattern for which the order was found
  bool is_rough_ = false, is_planned_ = true, is_replanned_ = false;
  int factorings_ = 0;
  std::vector<NodeStiffness> factored_;
};

}  // namespace lissom
