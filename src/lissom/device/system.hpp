#pragma once

#include <memory>

#include "lissom/device/tets.hpp"
#include "lissom/device/two_grid.hpp"
#include "lissom/solve/accelerator.hpp"
#include "lissom/solve/backoff.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom::device {

/// Conjugate gradients on the assembled Hessian. They are preconditioned by a `TwoGrid`, or by a factor of
/// the whole mesh where that costs less. Either is kept by the break-even rule of `RefactoringPolicy`. A
/// whole factor that is new solves by itself.
class System final : public DeviceSystem {
 public:
  System(const Model& model, const Topology& topology, Tets& tets);
  ~System() override { wait_for_all(); }

  void assemble(const Field& position, Curvature curvature, const InertiaTerm& inertia) override;
  void add_embedded_rows(BlockMatrix& hessian) const override;
  void set_lm_damping(double weight) override;
  void set_pattern(const Lists& hosted) override;
  bool factor(const BlockMatrix& hosted, std::span<const double> shifts, bool is_stiff) override;
  bool solve(Field& vector, double accuracy) override;
  void add_product(const Field& vector, Field& product) override;
  void invalidate() override { is_factored_ = false; }
  bool is_whole() const override { return !grid_; }

 private:
  enum class Outcome : std::uint8_t { solved, indefinite, slow };

  Operator matrix() const;
  void choose_level();
  bool whole_would_pay();
  bool renew();
  double factoring_cost() const;
  double iteration_cost() const;
  bool is_overdue();
  Outcome iterate(double accuracy, double& goal);

  const Model& model_;
  const Topology& topology_;
  Tets& tets_;
  std::size_t count_;
  Lists pattern_, hosted_pattern_;
  std::vector<std::array<Index, 2>> embedded_places_;
  std::vector<Mat3> embedded_blocks_;
  const Field* position_ = nullptr;  // of the matrix, until `factor`
  const BlockMatrix* hosted_blocks_ = nullptr;
  std::vector<double> shifts_;
  bool is_exact_ = true;

  std::unique_ptr<TwoGrid> grid_;  // null on the whole factor
  Multifrontal whole_;
  bool has_level_ = false, is_whole_planned_ = false, whole_fits_ = true;
  bool is_factored_ = false, is_new_ = false;   // the second if it is the factor of this very matrix
  bool is_stiff_ = false, is_planned_ = false;  // the second for the hosted pattern
  Backoff renews_{tuning::longest_renewing};    // in place of trying the kept factor on a stiff matrix
  int iterations_ = 0;                          // in this solve
  double usual_pace_ = 0;                       // the iterations for a digit, on a new factor
  double allowance_ = 0;                        // the iterations that this solve may take without excess
  double excess_ = 0;                           // the cost of those beyond, since the factoring
  double overspent_ = 0;  // on the two grids, beyond what the whole factor would have cost

  Matrix own_, hosted_;
  Buffer<float> rough_;
  Buffer<Index> rows_;
  Buffer<Axes> axes_;
  Buffer<double> inertia_;
  Buffer<Mat3> diagonal_, embedded_;
  Buffer<std::array<Index, 2>> places_;
  Buffer<Vec3> solution_, residual_, move_, direction_, change_;
  Totals<double> totals_{4};
};

}  // namespace lissom::device
