#include "lissom/terms/joint/joint_term.hpp"

#include "lissom/terms/drive/servo.hpp"

namespace lissom {
namespace {

// As in servo.hpp. An arm is heavier than a gripper's finger, and with a shorter lead it hunts about a far
// target.
constexpr double joint_lead = 1e-2, joint_lag = 5e-5;
// A stiff drive stands for an equation, so its force must settle within a step. That takes a time in
// proportion to its lag, which shrinks with steps that are shorter than this.
constexpr double usual_step = 0.01;

}  // namespace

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
  const double brevity = std::min(1.0, settings_at(batch_, 0).step / usual_step);
  times_ = {.coasting = rate > 0 ? 1 / rate : span,
            .span = span,
            .rate = rate,
            .hard = stiffness_ * length_ * length_,
            .unit = ratio * (turns ? 1 : shapes_[0].rigids[0]->radii.x),
            .lag = joint_lag * brevity,
            .servo_share = servo_share(stage, joint_lead)};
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
  const auto add = [&](double stretch, double last_tension, const ClampedSpring<>& law, std::size_t count,
                       const auto& slopes_of) {
    if (row == 3 || count != elements) {
      std::vector<ConstraintRows::End>& ends = rows.emplace_back().ends;
      ends.reserve(count * joint_nodes);
      for (std::size_t element = 0; element < count; ++element) {
        for (const Index vertex : batch_.element(element).first(shapes_[element].nodes()))
          ends.push_back({vertex});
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
    add(closure.value, last_.closures[k], hard, 1,
        [&](std::size_t /*element*/, int i) { return closure.slopes[i]; });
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

std::unique_ptr<Term> make_joint_term(const Model& model, const Topology& topology, const Batch& batch) {
  return std::make_unique<JointTerm>(model, topology, batch);
}

}  // namespace lissom
