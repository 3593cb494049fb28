// From the one definition of some constraints to their forces, their lagged geometry and their adjoint.
#pragma once

#include "lissom/adjoint/taped_step.hpp"

namespace lissom {

/// What `TapedStep` hands out, as plain numbers.
struct PlainStep {
  using Scalar = double;

  const Model& model;
  const Field& positions;
  const State& start;
  const Schedule& schedule;
  std::span<const Pose> first_poses;

  const Vec3& position(Index vertex) const { return positions[vertex]; }
  const Vec3& first_position(Index vertex) const { return model.start_or_rest()[vertex]; }
  double formula(const Batch& batch, std::size_t i) const { return batch.formulas_in(schedule.formulas)[i]; }
  static double parameter(const Batch& batch, std::size_t i) { return batch.constants[i]; }
  template <template <class> class Row>
  static const Row<double>& parameters(const Batch& batch, std::size_t i) {
    return row_at<Row<double>>(batch.constants, i * sizeof(Row<double>) / sizeof(double));
  }
  double history(std::size_t i) const { return start.history[i]; }
  const Pose& first_pose(Index i) const { return first_poses[i]; }
  const Pose& start_pose(Index i) const { return schedule.colliders_before[i]; }
  const Pose& pose(Index i) const { return schedule.colliders[i]; }
  const Pose& fixture_pose(Index i) const { return schedule.fixtures[i]; }
};

/// A term that is nothing but constraints without a gap, as a drive's or a bond's. It writes one template
/// over the kind of step, which makes them at that step's positions with no offset.
class TieTerm : public Term {
 public:
  void begin_step(const Stage& stage) override;
  void evaluate(const Field& position, Field& gradient, EnergySums& sums) final;
  std::optional<double> update_lagged(const Field& position, Field& gradient) final;
  std::span<const Constraint> constraints() const final { return constraints_; }

 protected:
  /// Where constraints `turn` with the bodies, they are made anew at each iterate.
  TieTerm(const Model& model, bool turn);

  /// Their number and order must last for the step.
  virtual std::vector<Constraint> constraints_at(const PlainStep& step) const = 0;

  PlainStep step_at(const Field& position) const {
    return {model_, position, *start_, schedule_, first_poses_};
  }

  const Model& model_;
  std::vector<Constraint> constraints_;

 private:
  std::vector<Constraint> frozen_at(const Field& position) const;

  bool turn_;
  const State* start_ = nullptr;
  Schedule schedule_;
  std::vector<Pose> first_poses_;
};

}  // namespace lissom
