// A joint as stiff springs: some hold it together, one gears it, and the rest act on its coordinate.
#pragma once

#include "lissom/sim/outputs.hpp"
#include "lissom/terms/joint/kinematics.hpp"
#include "lissom/terms/joint/laws.hpp"
#include "lissom/terms/tie_term.hpp"

namespace lissom {

/// A struct of the numbers that `get` gives from `first` on.
template <template <class> class Row, class S>
Row<S> row_from(std::size_t first, const auto& get) {
  std::array<S, width_of<Row<double>>> numbers;
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = get(first + i);
  return std::bit_cast<Row<S>>(numbers);
}

/// What a stage fixes.
template <class S>
struct JointInputs {
  std::vector<JointFrame<S>> frames;
  std::vector<BasicPose<S>> grounds;
  CoordinateStage<S> stage{};
  std::vector<CoordinateSpring<S>> springs;
  S first_rate{};
};

/// A joint at some positions.
template <class S>
struct JointReading {
  std::vector<Measure<S>> closures, travels;  // the second for each element, if it has a coordinate
  S coordinate{}, gearing{};                  // the second is zero while the gear holds
  S tension{};                                // of all that acts on the coordinate
  S drive{};                                  // the drive's share of that
};

class JointTerm final : public Term {
 public:
  JointTerm(const Model& model, const Topology& topology, const Batch& batch);

  void begin_step(const Stage& stage) override;
  void replay(const State& end) override {
    for (std::size_t i = 0; i < near_.size(); ++i) near_[i] = end.history[travel_place(i)];
  }
  void evaluate(const Field& position, Field& gradient, EnergySums& sums) override;
  void add_hessian(const Field& position, Curvature curvature, BlockMatrix& hessian) override;
  std::optional<double> update_lagged(const Field& position, Field& /*gradient*/) override {
    freeze(position);
    return {};
  }
  std::span<const Constraint> constraints() const override { return constraints_; }
  void add_rows(const Field& position, std::vector<ConstraintRows>& rows) const override {
    add_rows(reading_at(position), rows);
  }
  double cancelled(const EnergySums& /*sums*/) const override { return cancelled_; }

  void finish(const Field& position, State& end) const override;
  void read_out(const Field& position, const EnergySums& sums, StepReport& report) const override;
  void add_flows(const Field& position, const Field& velocity, Flows& flows) const override;
  double stopping_power(const Field& position) const override;
  void linearise(TapedStep& step) override;

 private:
  using Family = JointKind::Family;

  bool has_coordinate() const { return kind_.family == Family::axial || kind_.family == Family::coupling; }
  bool follows() const { return kind_.family == Family::axial && shapes_.size() > 1; }
  std::size_t tensions_place() const { return batch_.first_history + width_of<JointHistory<double>>; }
  std::size_t travel_place(std::size_t element) const {
    return tensions_place() + width_of<JointTensions> + element;
  }
  // Of an element's coordinate in the joint's own, and in its gearing.
  template <class S>
  S share_of(const JointInputs<S>& inputs, std::size_t element) const {
    return kind_.family == Family::coupling ? inputs.frames[element].ratio : S(double(element == 0));
  }
  template <class S>
  S gear_share_of(const JointInputs<S>& inputs, std::size_t element) const {
    return !follows() ? S(0) : element == 0 ? S(1) : -inputs.frames[element].ratio;
  }

  template <class S>
  JointPose<S> pose_of(const JointInputs<S>& inputs, std::size_t element, const auto& place_of) const {
    Nodes<S, joint_nodes> nodes;
    for (int i = 0; i < joint_nodes; ++i) nodes[i] = place_of(batch_.element(element)[i]);
    return {shapes_[element], inputs.frames[element], nodes, inputs.grounds[element]};
  }

  template <class Step, class S = typename Step::Scalar>
  JointInputs<S> inputs_in(Step& step, const auto& start_of, const auto& target_of) const;

  template <class S>
  JointReading<S> reading_of(const JointInputs<S>& inputs, const auto& place_of) const {
    JointReading<S> reading;
    for (std::size_t i = 0; i < shapes_.size(); ++i) {
      const JointPose<S> pose = pose_of(inputs, i, place_of);
      if (i == 0 && kind_.family != Family::coupling) reading.closures = pose.closures();
      if (!has_coordinate()) continue;
      const S travel = reading.travels.emplace_back(pose.coordinate(near_[i])).value;
      reading.coordinate = reading.coordinate + share_of(inputs, i) * (inputs.frames[i].position + travel);
      reading.gearing = reading.gearing + gear_share_of(inputs, i) * travel;
    }
    for (const CoordinateSpring<S>& spring : inputs.springs) {
      const S tension = spring.tension(reading.coordinate);
      reading.tension = reading.tension + tension;
      if (spring.use == SpringUse::drive) reading.drive = tension;
    }
    return reading;
  }
  JointReading<double> reading_at(const Field& position) const {
    return reading_of(inputs_, [&](Index vertex) { return position[vertex]; });
  }

  // By an element's coordinate.
  template <class S>
  S slope_of(const JointInputs<S>& inputs, const JointReading<S>& reading, std::size_t element) const {
    return share_of(inputs, element) * reading.tension +
           gear_share_of(inputs, element) * inputs.stage.hard * reading.gearing;
  }
  template <class S>
  Nodes<S, joint_nodes> gradient_of(const JointInputs<S>& inputs, const JointReading<S>& reading,
                                    std::size_t element) const {
    Nodes<S, joint_nodes> gradient{};
    const auto add = [&](const S& slope, const Measure<S>& measure) {
      for (int i = 0; i < joint_nodes; ++i) gradient[i] += slope * measure.slopes[i];
    };
    if (has_coordinate()) add(slope_of(inputs, reading, element), reading.travels[element]);
    for (std::size_t k = 0; element == 0 && k < reading.closures.size(); ++k)
      add(stiffness_ * reading.closures[k].value, reading.closures[k]);
    return gradient;
  }

  template <class S>
  JointHistory<S> history_after(const JointInputs<S>& inputs, const JointReading<S>& reading) const;
  template <class S>
  void add_outputs(const JointInputs<S>& inputs, const JointReading<S>& reading, const auto& add) const;

  void add_rows(const JointReading<double>& reading, std::vector<ConstraintRows>& rows) const;
  void freeze(const Field& position);

  const Model& model_;
  const Topology& topology_;
  const Batch& batch_;
  const JointKind& kind_;
  std::vector<JointShape> shapes_;
  std::vector<const Batch*> owners_;  // for each element, the joint whose own it is
  std::optional<Index> mount_;
  std::vector<Pose> first_poses_;

  CoordinateStage<double> times_{};  // only what has no gradient
  double lead_ = 0, beyond_ = 0;
  bool is_first_ = false;              // of the run's stages
  double stiffness_ = 0, length_ = 1;  // of the closures; what a unit of the coordinate counts as
  double cancelled_ = 0;
  JointInputs<double> inputs_;
  JointTensions last_{};
  std::vector<double> near_;  // for each element, its travel at the last accepted iterate
  std::vector<ConstraintRows> rows_;
  std::vector<Constraint> constraints_;
};

inline const JointSettings& settings_at(const Batch& joint, std::size_t element) {
  return row_at<JointSettings>(joint.settings, element * width_of<JointSettings>);
}

template <class Step, class S>
JointInputs<S> JointTerm::inputs_in(Step& step, const auto& start_of, const auto& target_of) const {
  const auto constant_at = [&](std::size_t i) { return step.parameter(batch_, i); };
  JointInputs<S> inputs, at_start;
  for (std::size_t i = 0; i < shapes_.size(); ++i) {
    inputs.frames.push_back(
        row_from<JointFrame, S>(width_of<JointLaws<double>> + i * width_of<JointFrame<double>>, constant_at));
    const auto collider = Index(settings_at(batch_, i).collider);
    inputs.grounds.push_back(mount_         ? step.fixture_pose(*mount_)
                             : collider < 0 ? BasicPose<S>()
                                            : step.first_pose(collider).motion_to(step.pose(collider)));
    at_start.grounds.push_back(collider < 0 ? BasicPose<S>()
                                            : step.first_pose(collider).motion_to(step.start_pose(collider)));
  }
  CoordinateStage<S>& stage = inputs.stage;
  stage = {.laws = row_from<JointLaws, S>(0, constant_at),
           .history = row_from<JointHistory, S>(batch_.first_history,
                                                [&](std::size_t i) { return step.history(i); }),
           .coasting = times_.coasting,
           .span = times_.span,
           .rate = times_.rate,
           .hard = times_.hard,
           .unit = times_.unit,
           .lag = times_.lag,
           .servo_share = times_.servo_share};
  if (!has_coordinate()) return inputs;
  at_start.frames = inputs.frames;
  S &first = stage.first, &rate = inputs.first_rate;
  // A run begins with the bodies' own velocities, from which its first stage coasts.
  rate = is_first_ ? S(0) : stage.history.rate;
  for (std::size_t i = 0; i < shapes_.size(); ++i) {
    const S share = share_of(inputs, i), placed = inputs.frames[i].position;
    const Measure<S> travel =
        pose_of(at_start, i, start_of).coordinate(value_of(step.history(travel_place(i))));
    stage.placed = stage.placed + share * placed;
    first = first + share * (placed + travel.value);
    for (int k = 0; is_first_ && k < joint_nodes; ++k) {
      const Index vertex = batch_.element(i)[k];
      rate = rate + stage.rate * share * dot(travel.slopes[k], target_of(vertex) - start_of(vertex));
    }
  }
  // As the `Integrator` has it for the vertices.
  stage.origin = first + lead_ * rate + beyond_ * (first - stage.history.before);
  stage.coasted = stage.origin + stage.coasting * (rate + lead_ * stage.history.acceleration +
                                                   beyond_ * (rate - stage.history.rate_before));
  if (kind_.drive != JointDrive::none) stage.order = step.formula(batch_, 0);
  if (kind_.is_bounded) stage.bound = step.formula(batch_, 1);
  inputs.springs = stage.springs(kind_, !std::is_same_v<S, double>);
  return inputs;
}

}  // namespace lissom
