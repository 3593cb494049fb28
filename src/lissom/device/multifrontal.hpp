#pragma once

#include <optional>

#include "lissom/device/fronts.hpp"
#include "lissom/device/sparse.hpp"

namespace lissom::device {

struct PlanView;

/// A sparse Cholesky factor on the device. The fronts of a level are eliminated together.
class Multifrontal {
 public:
  /// Makes the plan fit the sum of two matrices. `own` has the diagonal, and is the same in every call. It
  /// takes no memory of the device yet.
  void plan(const Lists& own, const Lists& hosted);

  /// Takes that memory now, where `factor` otherwise would.
  void upload();

  /// As `Cholesky::factor`.
  bool factor(const MatrixSum<double>& matrix, double shift);
  /// The two may be one.
  void solve(In<Vec3> load, View<Vec3> solution);

  /// As `cost_of`.
  double factoring_cost() const;
  double solving_cost() const;

 private:
  PlanView view() const;
  void factor_level(std::size_t index, const MatrixSum<double>& matrix, double shift);

  std::optional<FrontPlan> plan_;
  double ordered_multiplications_ = 0;  // of the pattern for which the order was found
  bool is_uploaded_ = false;
  Buffer<Front> fronts_;
  Buffer<Child> children_;
  Buffer<Strip> strips_;
  Buffer<Index> places_, row_nodes_, row_fronts_, pivot_rows_;
  std::array<Buffer<double>, 2> scratch_;
  Buffer<Mat3> factor_;
  Buffer<Vec3> loads_, handed_;
  Buffer<int> has_failed_;
};

}  // namespace lissom::device
