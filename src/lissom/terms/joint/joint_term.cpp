// A joint as stiff springs: some hold it together, one gears it, and the rest act on its coordinate.
#include "lissom/sim/outputs.hpp"
#include "lissom/terms/joint/kinematics.hpp"
#include "lissom/terms/joint/laws.hpp"
#include "lissom/terms/tie_term.hpp"

namespace lissom {
namespace {

using Family = JointKind::Family;

// A struct of the numbers that `get` gives from `first` on.
template <template <class> class Row, class S>
Row<S> row_from(std::size_t first, const auto& get) {
  std::array<S, width_of<Row<double>>> numbers;
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = get(first + i);
  return std::bit_cast<Row<S>>(numbers);
}

// What a stage fixes.
template <class S>
struct JointInputs {
  std::vector<JointFrame<S>> frames;
  std::vector<BasicPose<S>> grounds;
  CoordinateStage<S> stage{};
  std::vector<CoordinateSpring<S>> springs;
  S first_coordinate{}, first_rate{};
};

// A joint at some positions.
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
  bool has_coordinate() const { return kind_.family == Family::axial || kind_.family == Family::coupling; }
  bool follows() const { return kind_.family == Family::axial && shapes_.size() > 1; }
  std::size_t tensions_place() const { return batch_.first_history + width_of<JointHistory<double>>; }
  std::size_t travel_place(std::size_t element) const { return tensions_place() + width_of<JointTensions> + element; }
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

const JointSettings& settings_at(const Batch& joint, std::size_t element) {
  return row_at<JointSettings>(joint.settings, element * width_of<JointSettings>);
}

JointTerm::JointTerm(const Model& model, const Topology& topology, const Batch& batch)
    : Term(Role::constraint),
      model_(model),
      topology_(topology),
      batch_(batch),
      kind_(static_cast<const JointKind&>(*batch.kind)),
      near_(batch.element_count()) {
  for (std::size_t i = 0; i < batch.element_count(); ++i) {
    const Rigid *child = &model.rigids[topology.rigid_of[batch.element(i)[0]]],
                *parent = &model.rigids[topology.rigid_of[batch.element(i)[4]]];
    const Vec3& axis = row_at<JointFrame<double>>(
                           batch.constants, width_of<JointLaws<double>> + i * width_of<JointFrame<double>>)
                           .axis;
    shapes_.push_back({JointType(settings_at(batch, i).type),
                       {child, parent != child ? parent : nullptr},
                       std::abs(axis.x) < 0.7 ? Vec3{1, 0, 0} : Vec3{0, 1, 0},
                       2 * std::min(child->radii.x, parent->radii.x)});
    owners_.push_back(&*std::ranges::find_if(model.batches, [&](const Batch& other) {
      return other.kind->articulates && settings_at(other, 0).number == settings_at(batch, i).number &&
             static_cast<const JointKind&>(*other.kind).family != Family::coupling;
    }));
  }
  if (kind_.family == Family::mount)
    mount_ = Index(std::ranges::find(model.fixtures, batch.name, &Fixture::name) - model.fixtures.begin());
  for (const Collider& collider : model.contact.colliders) first_poses_.push_back(collider.pose_at(0));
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
           .servo_share = times_.servo_share};
  if (!has_coordinate()) return inputs;
  at_start.frames = inputs.frames;
  S &first = inputs.first_coordinate, &rate = inputs.first_rate;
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

void JointTerm::begin_step(const Stage& stage) {
  is_idle = !stage.loading.acts[batch_.index];
  constraints_.clear();
  cancelled_ = 0;
  if (is_idle) return;
  stiffness_ = forever;
  for (const Index vertex : batch_.vertices)
    stiffness_ = std::min(stiffness_, stage.rigidity[topology_.rigid_of[vertex]]);
  const bool turns = shapes_[0].type == JointType::hinge;
  // A coupling's coordinate counts as its largest share of a joint's does.
  double ratio = kind_.family == Family::coupling ? 0 : 1;
  for (std::size_t i = 0; kind_.family == Family::coupling && i < shapes_.size(); ++i) {
    ratio = std::max(
        ratio, std::abs(row_at<JointFrame<double>>(
                            batch_.constants, width_of<JointLaws<double>> + i * width_of<JointFrame<double>>)
                            .ratio));
  }
  length_ = (turns ? shapes_[0].size : 1) / ratio;
  const double rate = stage.inverse_dt > 0 ? std::sqrt(stage.inertia.per_mass) : 0,
               span = stage.loading.time - stage.start.time;
  times_ = {.coasting = rate > 0 ? 1 / rate : span,
            .span = span,
            .rate = rate,
            .hard = stiffness_ * length_ * length_,
            .unit = ratio * (turns ? 1 : shapes_[0].rigids[0]->radii.x),
            .servo_share = servo_share(stage)};
  lead_ = stage.inertia.lead, beyond_ = stage.inertia.beyond;
  is_first_ = stage.start.step == 0;
  cancelled_ = 1e-6 * stiffness_ * shapes_[0].size * shapes_[0].size;  // as for the strain of a rigid

  const Schedule schedule(model_, stage.loading, stage.start.time);
  const PlainStep step{model_, stage.start.position, stage.start, schedule, first_poses_};
  inputs_ = inputs_in(
      step, [&](Index vertex) { return stage.start.position[vertex]; },
      [&](Index vertex) { return stage.inertia.target[vertex]; });
  last_ = row_at<JointTensions>(stage.start.history, tensions_place());
  replay(stage.start);
  freeze(stage.start.position);
}

void JointTerm::evaluate(const Field& position, Field& gradient, EnergySums& sums) {
  const JointReading<double> reading = reading_at(position);
  double energy = times_.hard * reading.gearing * reading.gearing / 2;
  for (const Measure<double>& closure : reading.closures)
    energy += stiffness_ * closure.value * closure.value / 2;
  for (const CoordinateSpring<double>& spring : inputs_.springs)
    energy += spring.law.energy(reading.coordinate - spring.aim);
  sums.total += energy;
  for (std::size_t element = 0; element < shapes_.size(); ++element) {
    const Nodes<double, joint_nodes> own = gradient_of(inputs_, reading, element);
    for (int i = 0; i < joint_nodes; ++i) gradient[batch_.element(element)[i]] += own[i];
  }
}

// The constraints have all but the curvature of the measures, times their tensions.
void JointTerm::add_hessian(const Field& position, Curvature curvature, BlockMatrix& hessian) {
  if (curvature != Curvature::exact || shapes_[0].type == JointType::ball) return;
  using Number = Jet<double, 3 * joint_nodes>;
  constexpr auto lifted = lissom::lifted<Number>;
  const JointReading<double> reading = reading_at(position);
  hessian.add_stencils<joint_nodes>(shapes_.size(), [&](std::size_t element, Stencil<joint_nodes>& stencil) {
    std::ranges::copy(batch_.element(element), stencil.vertices.begin());
    Nodes<Number, joint_nodes> nodes;
    for (int i = 0; i < 3 * joint_nodes; ++i) {
      nodes[i / 3][i % 3] = position[stencil.vertices[i / 3]][i % 3];
      nodes[i / 3][i % 3].slopes[i] = 1;
    }
    const auto& [in_child, in_parent, axis, placed, ratio] = inputs_.frames[element];
    const JointFrame<Number> frame{lifted(in_child), lifted(in_parent), lifted(axis), placed, ratio};
    const auto& [turn, shift] = inputs_.grounds[element];
    const JointPose<Number> pose(shapes_[element], frame, nodes,
                                 {{lifted(turn.x), lifted(turn.y), lifted(turn.z)}, lifted(shift)});
    stencil.blocks = {};
    const auto add = [&](double tension, const Measure<Number>& measure) {
      for (int i = 0; i < 3 * joint_nodes; ++i) {
        for (int k = 0; k < 3 * joint_nodes; ++k)
          stencil.blocks[i / 3][k / 3](i % 3, k % 3) += tension * measure.slopes[i / 3][i % 3].slopes[k];
      }
    };
    if (has_coordinate()) add(slope_of(inputs_, reading, element), pose.coordinate(near_[element]));
    if (element > 0 || reading.closures.empty()) return;
    for (const Measure<Number>& closure : pose.closures()) add(stiffness_ * closure.value.value, closure);
  });
}

// Rows on the same nodes go three to a set.
void JointTerm::add_rows(const JointReading<double>& reading, std::vector<ConstraintRows>& rows) const {
  int row = 3;
  std::size_t elements = 0;
  const auto add = [&](double stretch, double last_tension, const ClampedSpring<>& law, std::size_t count, const auto& slopes_of) {
    if (row == 3 || count != elements) {
      std::vector<ConstraintRows::End>& ends = rows.emplace_back().ends;
      ends.reserve(count * joint_nodes);
      for (std::size_t element = 0; element < count; ++element) {
        for (const Index vertex : batch_.element(element).first(shapes_[element].nodes())) ends.push_back({vertex});
      }
      row = 0, elements = count;
    }
    ConstraintRows& set = rows.back();
    set.stretch[row] = stretch;
    set.expected[row] = law.is_hard ? std::clamp(last_tension, law.least, law.most) / law.stiffness : 0;
    set.laws[row] = law;
    for (std::size_t element = 0, end = 0; element < count; ++element) {
      for (int i = 0; i < shapes_[element].nodes(); ++i, ++end) {
        const Vec3 slope = slopes_of(element, i);
        auto& [x, y, z] = set.ends[end].slopes;
        x[row] = slope.x, y[row] = slope.y, z[row] = slope.z;
      }
    }
    ++row;
  };
  const ClampedSpring<> hard{.stiffness = stiffness_, .is_hard = true};
  for (std::size_t k = 0; k < reading.closures.size(); ++k) {
    const Measure<double>& closure = reading.closures[k];
    add(closure.value, last_.closures[k], hard, 1, [&](std::size_t /*element*/, int i) { return closure.slopes[i]; });
  }
  for (const auto& [use, aim, law] : inputs_.springs) {
    add(length_ * (reading.coordinate - aim), use == SpringUse::stop ? last_.stop : last_.drive,
        {law.stiffness / (length_ * length_), law.least / length_, law.most / length_, law.is_hard},
        follows() ? 1 : shapes_.size(), [&](std::size_t element, int i) {
          return length_ * share_of(inputs_, element) * reading.travels[element].slopes[i];
        });
  }
  if (!follows()) return;
  add(length_ * reading.gearing, last_.gear, hard, 2, [&](std::size_t element, int i) {
    return length_ * gear_share_of(inputs_, element) * reading.travels[element].slopes[i];
  });
}

void JointTerm::freeze(const Field& position) {
  const JointReading<double> reading = reading_at(position);
  for (std::size_t i = 0; i < reading.travels.size(); ++i) near_[i] = reading.travels[i].value;
  rows_.clear();
  add_rows(reading, rows_);
  constraints_.clear();
  for (const ConstraintRows& rows : rows_) {
    constraints_.push_back({.vertices = {rows.ends[0].vertex},
                            .origin = rows.change_by(position),
                            .slip = rows.stretch,
                            .kind = ConstraintKind::rows,
                            .rows = &rows});
  }
}

template <class S>
JointHistory<S> JointTerm::history_after(const JointInputs<S>& inputs, const JointReading<S>& reading) const {
  using enum SpringUse;
  const CoordinateStage<S>& stage = inputs.stage;
  JointHistory<S> history{.rate = stage.rate * (reading.coordinate - stage.origin),
                          .acceleration = stage.rate * stage.rate * (reading.coordinate - stage.coasted),
                          .before = inputs.first_coordinate,
                          .rate_before = inputs.first_rate};
  for (const CoordinateSpring<S>& one : inputs.springs) {
    if (one.use == friction) history.slip = one.given(reading.coordinate);
    if (one.use == drive && kind_.drive == JointDrive::speed) history.lag = one.given(reading.coordinate);
  }
  if (kind_.drive == JointDrive::target) {
    history.lag = reading.coordinate - stage.aim();
    history.aim = stage.aim() - stage.placed;
  }
  return history;
}

void JointTerm::finish(const Field& position, State& end) const {
  std::ranges::fill(batch_.history_in(end.history), 0.0);
  if (is_idle) return;
  const JointReading<double> reading = reading_at(position);
  auto& history = row_at<JointHistory<double>>(end.history, batch_.first_history) = history_after(inputs_, reading);
  auto& tensions = row_at<JointTensions>(end.history, tensions_place());
  const auto bear = [&](double& own, double tension) {
    own += tension;
    history.borne = std::max(history.borne, std::abs(tension));
  };
  for (std::size_t k = 0; k < reading.closures.size(); ++k) bear(tensions.closures[k], stiffness_ * reading.closures[k].value);
  bear(tensions.gear, stiffness_ * length_ * reading.gearing);
  bear(tensions.drive, reading.drive / length_);
  for (const CoordinateSpring<double>& spring : inputs_.springs) {
    if (spring.use == SpringUse::stop) bear(tensions.stop, spring.tension(reading.coordinate) / length_);
  }
  for (std::size_t i = 0; i < reading.travels.size(); ++i) end.history[travel_place(i)] = reading.travels[i].value;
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
  const double coordinate = reading_at(position).coordinate;
  double power = 0;
  for (const CoordinateSpring<double>& spring : inputs_.springs) {
    if (spring.use == SpringUse::stop) power += spring.tension(coordinate) * inputs_.first_rate;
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

}  // namespace

std::unique_ptr<Term> make_joint_term(const Model& model, const Topology& topology, const Batch& batch) {
  return std::make_unique<JointTerm>(model, topology, batch);
}

}  // namespace lissom
