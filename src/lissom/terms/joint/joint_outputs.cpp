// What a solved stage leaves of a joint: its history, read-outs and energy, and their derivatives.
#include "lissom/terms/joint/joint_term.hpp"

namespace lissom {

template <class S>
JointHistory<S> JointTerm::history_after(const JointInputs<S>& inputs, const JointReading<S>& reading) const {
  using enum SpringUse;
  const CoordinateStage<S>& stage = inputs.stage;
  JointHistory<S> history{.rate = stage.rate * (reading.coordinate - stage.origin),
                          .acceleration = stage.rate * stage.rate * (reading.coordinate - stage.coasted),
                          .before = stage.first,
                          .rate_before = inputs.first_rate};
  for (const CoordinateSpring<S>& one : inputs.springs) {
    if (one.use == friction) history.slip = one.given(reading.coordinate);
    if (one.use == drive) history.lag = one.given(reading.coordinate);
  }
  if (kind_.drive == JointDrive::target) history.aim = stage.aim() - stage.placed;
  return history;
}

void JointTerm::finish(const Field& position, State& end) const {
  std::ranges::fill(batch_.history_in(end.history), 0.0);
  if (is_idle) return;
  const JointReading<double> reading = reading_at(position);
  auto& history = row_at<JointHistory<double>>(end.history, batch_.first_history) =
      history_after(inputs_, reading);
  auto& tensions = row_at<JointTensions>(end.history, tensions_place());
  const auto bear = [&](double& own, double tension) {
    own += tension;
    history.borne = std::max(history.borne, std::abs(tension));
  };
  for (std::size_t k = 0; k < reading.closures.size(); ++k)
    bear(tensions.closures[k], stiffness_ * reading.closures[k].value);
  bear(tensions.gear, stiffness_ * length_ * reading.gearing);
  bear(tensions.drive, reading.drive / length_);
  for (const CoordinateSpring<double>& spring : inputs_.springs) {
    if (spring.use == SpringUse::stop) bear(tensions.stop, spring.tension(reading.coordinate) / length_);
  }
  for (std::size_t i = 0; i < reading.travels.size(); ++i)
    end.history[travel_place(i)] = reading.travels[i].value;
}

// Calls `add(place among the outputs, value)` for those of coordinates. A joint without a drive tells of all
// that acts along it, also from the gears and couplings that it is in, but for its armature's inertia.
template <class S>
void JointTerm::add_outputs(const JointInputs<S>& inputs, const JointReading<S>& reading,
                            const auto& add) const {
  if (!has_coordinate()) return;
  const auto first_of = [](const Batch& joint) {
    return joint.first_output + (static_cast<const JointKind&>(*joint.kind).family == Family::axial ? 6 : 0);
  };
  add(first_of(batch_), reading.coordinate);
  add(first_of(batch_) + 1, inputs.stage.rate * (reading.coordinate - inputs.stage.origin));
  S inertia{};
  for (const CoordinateSpring<S>& spring : inputs.springs) {
    if (spring.use == SpringUse::armature) inertia = spring.tension(reading.coordinate);
  }
  if (kind_.drive != JointDrive::none) {
    add(first_of(batch_) + 2, -reading.drive);
  } else if (kind_.family == Family::coupling) {
    add(first_of(batch_) + 2, inertia - reading.tension);
  }
  for (std::size_t i = 0; i < shapes_.size(); ++i) {
    if (static_cast<const JointKind&>(*owners_[i]->kind).drive == JointDrive::none)
      add(first_of(*owners_[i]) + 2, share_of(inputs, i) * inertia - slope_of(inputs, reading, i));
  }
}

void JointTerm::read_out(const Field& position, const EnergySums& /*sums*/, StepReport& report) const {
  if (is_idle) return;
  const JointReading<double> reading = reading_at(position);
  add_outputs(inputs_, reading, [&](std::size_t place, double value) { report.outputs[place] += value; });
  for (std::size_t element = 0; element < shapes_.size(); ++element) {
    Wrench& load =
        mount_ ? report.reactions[*mount_] : row_at<Wrench>(report.outputs, owners_[element]->first_output);
    const Nodes<double, joint_nodes> gradient = gradient_of(inputs_, reading, element);
    for (int i = 0; i < 4; ++i) load.add(gradient[i], position[batch_.element(element)[i]]);
  }
}

// A collider's power is counted from the joint's load on it.
void JointTerm::add_flows(const Field& position, const Field& velocity, Flows& flows) const {
  using enum SpringUse;
  const JointReading<double> reading = reading_at(position);
  double held = times_.hard * reading.gearing * reading.gearing / 2;
  for (const Measure<double>& closure : reading.closures)
    held += stiffness_ * closure.value * closure.value / 2;
  flows.vagueness += held;
  if (mount_) {
    const Nodes<double, joint_nodes> gradient = gradient_of(inputs_, reading, 0);
    for (int i = 0; i < 4; ++i) flows.power -= dot(gradient[i], velocity[batch_.vertices[i]]);
  }
  const double rate = times_.rate * (reading.coordinate - inputs_.stage.origin);
  for (const CoordinateSpring<double>& one : inputs_.springs) {
    const double power = one.tension(reading.coordinate) * rate;
    if (one.use == spring || one.use == stop) flows.stored += one.law.energy(reading.coordinate - one.aim);
    if (one.use == damper) flows.damping += times_.span * power;
    if (one.use == armature) flows.kinetic += inputs_.stage.laws.armature * rate * rate / 2;
    if (one.use == friction) flows.friction += times_.span * power;
    if (one.use == drive) flows.power -= power;
  }
}

double JointTerm::stopping_power(const Field& position) const {
  const bool is_stiff =
      kind_.drive != JointDrive::force && inputs_.stage.laws.kp == 0 && inputs_.stage.laws.kd == 0;
  const double coordinate = reading_at(position).coordinate,
               rate = times_.rate * (coordinate - inputs_.stage.origin);
  double power = 0;
  for (const CoordinateSpring<double>& spring : inputs_.springs) {
    const double tension = spring.tension(coordinate), last = last_.drive * length_;
    if (spring.use == SpringUse::stop) power += tension * inputs_.first_rate;
    // A stiff drive that was at its limit, and now reaches its order, is halted there as by a stop.
    if (spring.use == SpringUse::drive && is_stiff && std::abs(last) > 0.999 * spring.law.most)
      power += std::max(0.0, (tension - last) * (inputs_.first_rate - rate));
  }
  return power;
}

void JointTerm::linearise(TapedStep& step) {
  if (is_idle) return;
  const JointInputs<Taped> inputs = inputs_in(
      step, [&](Index vertex) { return step.start(vertex); },
      [&](Index vertex) { return step.target(vertex); });
  const JointReading<Taped> reading = reading_of(inputs, [&](Index vertex) { return step.position(vertex); });
  const ReadOutWeights& weights = step.view().weights;
  for (std::size_t element = 0; element < shapes_.size(); ++element) {
    const Nodes<Taped, joint_nodes> gradient = gradient_of(inputs, reading, element);
    for (int i = 0; i < joint_nodes; ++i) {
      const Index vertex = batch_.element(element)[i];
      step.add_constraint_gradient(vertex, gradient[i]);
      if (i >= 4) continue;
      step.add_loss(mount_ ? weights.reactions[*mount_] : weights.wrench_at(owners_[element]->first_output),
                    gradient[i], step.position(vertex));
    }
  }
  add_outputs(inputs, reading,
              [&](std::size_t place, const Taped& value) { step.add_loss(weights.outputs[place] * value); });
  const auto history =
      std::bit_cast<std::array<Taped, width_of<JointHistory<double>>>>(history_after(inputs, reading));
  for (std::size_t i = 0; i < history.size(); ++i) step.set_history(batch_.first_history + i, history[i]);
}

}  // namespace lissom
