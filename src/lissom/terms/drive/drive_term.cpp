#include "lissom/terms/drive/drive_term.hpp"

#include "lissom/terms/drive/servo.hpp"
#include "lissom/terms/tie_term.hpp"

namespace lissom {
namespace {

class DriveTerm final : public TieTerm {
 public:
  DriveTerm(const Model& model, const Topology& topology, const Batch& batch)
      : TieTerm(model, false), batch_(batch), rigid_(topology.rigid_of[batch.vertices[0]]) {
    for (const Index centre : batch.vertices)
      mounts_.push_back(model.mount_of(model.rigids[topology.rigid_of[centre]]));
  }

  void begin_step(const Stage& stage) override {
    share_ = servo_share(stage);
    gear_ = batch_.vertices.size() > 1 && stage.loading.acts[batch_.index] ? 0.1 * stage.rigidity[rigid_] : 0;
    TieTerm::begin_step(stage);
    PlainStep step = step_at(stage.start.position);
    distance_ = step.formula(batch_, 0), aim_ = aim_in(step);
  }

  void finish(const Field& position, State& end) const override {
    batch_.history_in(end.history)[0] = outputs_of(servo_at(position), aim_)[1] - distance_;
  }

  void read_out(const Field& position, const EnergySums& /*sums*/, StepReport& report) const override {
    std::ranges::copy(outputs_of(servo_at(position), aim_), batch_.outputs_in(report.outputs).begin());
  }

  void add_flows(const Field& position, const Field& velocity, Flows& flows) const override {
    for (const Constraint& constraint : constraints_) {
      const Vec3 gradient = constraint.gradient_at(constraint.offset_at(position));
      for (int i = 0; i < constraint.count; ++i)
        flows.power -= dot(constraint.shared(i, gradient), velocity[constraint.vertices[i]]);
    }
  }

  void linearise(TapedStep& step) override {
    const std::vector constraints = constraints_in(step);
    for (const auto& constraint : constraints) step.add_constraint(constraint);
    const std::array outputs = outputs_of(constraints[0], aim_in(step));
    step.set_history(batch_.first_history, outputs[1] - step.formula(batch_, 0));
    for (std::size_t i = 0; i < outputs.size(); ++i) step.set_output(batch_, i, outputs[i]);
  }

 private:
  Constraint servo_at(const Field& position) const {
    Constraint servo = constraints_[0];
    servo.slip = servo.slip_at(servo.offset_at(position));
    return servo;
  }

  // The force on each finger, and the distance that they have come.
  template <class S>
  static std::array<S, 2> outputs_of(const BasicConstraint<S>& servo, const S& aim) {
    return {0 - servo.weights[0] * dot(servo.normal, servo.pull()), aim + dot(servo.normal, servo.slip)};
  }

  // Where the servo has no force.
  template <class Step, class S = typename Step::Scalar>
  S aim_in(Step& step) const {
    return step.formula(batch_, 0) + (1 - share_) * step.history(batch_.first_history);
  }

  // The servo's, of the difference of the centres' moves, and the gear's, of their sum.
  template <class Step, class S = typename Step::Scalar>
  std::vector<BasicConstraint<S>> constraints_in(Step& step) const {
    Vector3<S> direction{step.parameter(batch_, 0), step.parameter(batch_, 1), step.parameter(batch_, 2)};
    if (const auto mount = mounts_[0]) direction = step.fixture_pose(*mount).rotation * direction;
    const int fingers = int(batch_.vertices.size());
    const auto axial = [&](double sign, const S& distance, const Friction<S>& law) {
      BasicConstraint<S> constraint{
          .count = fingers, .normal = direction, .friction = law, .kind = ConstraintKind::axial};
      Vector3<S> moved;
      for (int i = 0; i < fingers; ++i) {
        const Index vertex = constraint.vertices[i] = batch_.vertices[i];
        constraint.weights[i] = (i == 0 ? 1 : sign) / fingers;
        Vector3<S> first = step.first_position(vertex);
        if (const auto mount = mounts_[i]) first = step.fixture_pose(*mount)(first);
        moved += constraint.weights[i] * (step.position(vertex) - first);
      }
      constraint.slip = (dot(direction, moved) - distance) * direction;
      return constraint;
    };
    const double radius = model_.rigids[rigid_].radii.x;
    std::vector constraints{
        axial(-1, aim_in(step), {fingers * step.formula(batch_, 1), share_ * servo_lag * radius})};
    // The gear has the same law, so far from its limit that it is a spring.
    if (gear_ > 0)
      constraints.push_back(axial(1, step.formula(batch_, 2), {gear_ * 1e3 * radius, 1e3 * radius}));
    return constraints;
  }
  std::vector<Constraint> constraints_at(const PlainStep& step) const override {
    return constraints_in(step);
  }

  const Batch& batch_;
  Index rigid_;
  std::vector<std::optional<Index>> mounts_;  // for each finger
  double distance_ = 0, aim_ = 0;
  double gear_ = 0;   // half its stiffness
  double share_ = 1;  // the spring's, of the servo's stiffness with its lead
};

}  // namespace

std::unique_ptr<Term> make_drive_term(const Model& model, const Topology& topology, const Batch& batch) {
  return std::make_unique<DriveTerm>(model, topology, batch);
}

}  // namespace lissom
