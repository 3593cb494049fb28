// A supernodal Cholesky factorisation of 3x3 blocks. It is our own because the fast libraries are under
// the GPL or give different bits at different thread counts.
#pragma once

#include <optional>

#include "lissom/math/aligned.hpp"
#include "lissom/math/block_matrix.hpp"
#include "lissom/math/dense_kernel.hpp"
#include "lissom/math/elimination.hpp"

namespace lissom {

class Cholesky {
 public:
  /// Plans for symmetric matrices of this pattern, which includes the diagonal.
  explicit Cholesky(const Lists& pattern, InstructionSet set = preferred_instruction_set(),
                    Ordering ordering = Ordering::dissection);
  /// Likewise, with the `order` of another on as many nodes.
  Cholesky(const Lists& pattern, std::vector<Index> order, InstructionSet set = preferred_instruction_set());
  /// The same as a new one, in the memory that it has.
  void replan(const Lists& pattern, std::vector<Index> order);
  const std::vector<Index>& order() const { return order_; }

  /// Factors the matrix with its diagonal scaled by 1 + shift. A zero on the diagonal, which must come
  /// with a zero row, is taken as one. False if the result is not positive definite.
  bool factor(const BlockMatrix& matrix, double shift);

  /// The same to the bit, for a matrix that differs from the last one only in blocks between these nodes.
  /// What does not depend on them is kept.
  bool refactor(const BlockMatrix& matrix, double shift, std::span<const Index> nodes);

  /// Replaces b by the solution of A x = b, for the last matrix that was factored with success.
  void solve(Field& vector);

  /// From the next factoring on, solves read a copy of the factor in single precision. A large one is solved
  /// as fast as memory delivers it, and the error is 1e-7 times the root of the condition number.
  void solve_roughly() { is_rough_ = true; }

  /// The numbers in the factor, and the multiplications that it takes to make it.
  double entries() const { return double(first_value_.back()); }
  double multiplications() const { return multiplications_; }

 private:
  DensePanel panel(Index index);
  const float* rough_values_of(Index index) const;
  Vec3* work_of(Index index) { return reinterpret_cast<Vec3*>(work_.data() + first_work_[index]); }
  void load_rows(Index index, Index begin, Index end, const Index* place_of, const BlockMatrix& matrix,
                 double shift);
  void update_rows(Index index, Index begin, Index end, const Index* place_of);
  bool factor_panel(Index index, const BlockMatrix& matrix, double shift);
  bool factor_panels(const BlockMatrix& matrix, double shift, std::span<const char> is_due);
  template <class Visit>
  void visit_panels(bool upward, const Visit& visit);

  std::vector<Index> order_;
  Elimination plan_;
  DenseKernels kernels_;
  std::vector<std::size_t> first_value_, first_work_;
  BareVector<double> values_;
  BareVector<float> rough_values_;
  bool is_rough_ = false;
  AlignedVector<double> work_;
  std::optional<double> shift_;  // of the values, if they are a factor
  double multiplications_ = 0;
};

}  // namespace lissom
