// Cohesive zones with a bilinear law (Camanho and Davila 2002): a constraint for each bond point, in their
// order, and then one for each hinge of a seam.
//
// Every constraint begins as one that cannot soften. A broken bond has no force, so any guess that opens a
// bond far enough is a minimum; the one that a real motion reaches is found by softening only the bonds that
// a balance has overloaded. A step that is solved once softens those that are damaged already.
#include "lissom/terms/bond/bond.hpp"
#include "lissom/terms/bond/bond_constraints.hpp"

namespace lissom {
namespace {

double opening_at(const Constraint& constraint, const Field& position) {
  return norm(constraint.opening_of(constraint.slip_at(constraint.offset_at(position))));
}

constexpr VertexField bond_damage{"bond_damage"};  // the worst of a vertex's bonds

struct BondReading {
  Wrench load;        // what the material exerts on the substrate through it
  double area;        // that is not broken yet
  double dissipated;  // the work spent on its damage since the start
};

class BondTerm final : public TieTerm {
 public:
  BondTerm(const Model& model, const Batch& bond)
      : TieTerm(model, !bond.collider), bond_(bond), points_(bond.history) {}

  static std::unique_ptr<Term> make(const Model& model, const Topology& /*topology*/, const Batch& bond) {
    return std::make_unique<BondTerm>(model, bond);
  }

  void begin_step(const Stage& stage) override {
    TieTerm::begin_step(stage);
    if (stage.is_solved_once)
      soften_where([](const Constraint& constraint) { return constraint.cohesion.damage > 0; });
  }

  bool has_branches() const override { return true; }
  bool revise(const Field& position) override {
    return soften_where([&](const Constraint& constraint) {
      return opening_at(constraint, position) > constraint.cohesion.reached();
    });
  }

  void finish(const Field& position, State& end) const override {
    for (std::size_t i = 0; i < points_; ++i)
      bond_.history_in(end.history)[i] =
          constraints_[i].cohesion.damage_at(opening_at(constraints_[i], position));
  }

  void read_out(const Field& position, const EnergySums& /*sums*/, StepReport& report) const override {
    auto& reading = row_at<BondReading>(report.outputs, bond_.first_output);
    const std::span damage = report.field<double>(bond_damage.name, position.size());
    for (std::size_t i = 0; i < constraints_.size(); ++i) {
      const Constraint& constraint = constraints_[i];
      const auto [weight, vertex] = loaded_vertex(i, constraint);
      reading.load.add(weight * constraint.respond<false>(constraint.offset_at(position)).gradient,
                       position[vertex]);
      if (i >= points_) continue;
      const Cohesion<> left = constraint.cohesion.after(opening_at(constraint, position));
      if (left.damage < 1) reading.area += settings_of(bond_, i).area;
      reading.dissipated += left.dissipated();
      // Only a seam ties two vertices, and it is damaged at both.
      for (const Index lip : bond_.element(i).first(settings_of(bond_, i).count == 2 ? 2 : 1))
        damage[lip] = std::max(damage[lip], left.damage);
    }
  }

  void add_flows(const Field& position, const Field& /*velocity*/, Flows& flows) const override {
    for (const Constraint& constraint : constraints_) {
      const Cohesion<>& law = constraint.cohesion;
      const double spent = law.after(opening_at(constraint, position)).dissipated() - law.dissipated();
      flows.damage += spent;
      flows.stored += constraint.respond<false>(constraint.offset_at(position)).energy - spent;
    }
  }

  void linearise(TapedStep& step) override {
    for_each_constraint(step, [&](std::size_t i, const BasicConstraint<Taped>& constraint) {
      if (constraints_[i].count == 0) return;
      const auto [weight, vertex] = loaded_vertex(i, constraint);
      step.add_loss(bond_.first_output, weight * step.add_constraint(constraint), step.position(vertex));
      if (i >= points_) return;
      step.set_history(bond_.first_history + i,
                       constraint.cohesion.damage_at(norm(constraint.opening_of(constraint.slip))));
    });
  }

  // Rounding may choose a frame among the faces that meet below a vertex, so frames are not compared.
  void end_backward(Cotangents& cotangents) const override {
    cotangents.further_changes.emplace_back([&bond = bond_](const LossChange& change) {
      for (const LossChange::Side& side : change.sides)
        LossChange::require(joined_vertices(side.model.batches[bond.index]) == joined_vertices(bond),
                            "changes what a bond joins");
    });
  }

 private:
  static std::vector<Index> joined_vertices(const Batch& bond) {
    std::vector<Index> vertices;
    for (std::size_t i = 0; i < bond.history; ++i)
      std::ranges::copy(bond.element(i).first(Constraint::most_vertices), std::back_inserter(vertices));
    return vertices;
  }

  // The substrate takes a constraint's pull, times this weight, at this vertex. Of a hinge's vertices only
  // the last is the substrate's.
  template <class S>
  std::pair<S, Index> loaded_vertex(std::size_t i, const BasicConstraint<S>& constraint) const {
    return {i < points_ ? S(1) : -constraint.weights[3], bond_.element(i)[i < points_ ? 0 : 3]};
  }

  // Calls `use(element, constraint)`.
  template <class Step, class S = typename Step::Scalar>
  void for_each_constraint(Step& step, const auto& use) const {
    const auto damage_of = [&](std::size_t point) { return step.history(bond_.first_history + point); };
    std::optional<BasicPose<S>> motion;
    if (const auto collider = bond_.collider)
      motion = step.first_pose(*collider).motion_to(step.pose(*collider));
    for (std::size_t i = 0; i < points_; ++i) use(i, point_constraint(step, bond_, i, damage_of(i), motion));
    for (std::size_t i = points_; i < bond_.element_count(); ++i) {
      use(i, has_end(i, [&](std::size_t point) { return 0 < damage_of(point); })
                 ? BasicConstraint<S>{.kind = ConstraintKind::bond}
                 : hinge_constraint(step, bond_, i));
    }
  }

  bool has_end(std::size_t hinge, const auto& test) const {
    return std::ranges::any_of(settings_of(bond_, hinge).points,
                               [&](double point) { return test(std::size_t(point)); });
  }

  std::vector<Constraint> constraints_at(const PlainStep& step) const override {
    std::vector<Constraint> constraints;
    constraints.reserve(bond_.element_count());
    for_each_constraint(step, [&](std::size_t /*element*/, const Constraint& constraint) {
      constraints.push_back(constraint);
    });
    return constraints;
  }

  // A hinge goes with the first of its two points.
  bool soften_where(const auto& test) {
    bool has_changed = false;
    for (Constraint& constraint : std::span(constraints_).first(points_)) {
      if (!constraint.softens && test(constraint)) constraint.softens = has_changed = true;
    }
    for (std::size_t i = points_; i < constraints_.size(); ++i) {
      if (has_end(i, [&](std::size_t point) { return constraints_[point].softens; }))
        constraints_[i] = {.kind = ConstraintKind::bond, .softens = true};
    }
    return has_changed;
  }

  const Batch& bond_;
  std::size_t points_;
};

template <class Row>
void append_numbers(const Row& row, std::vector<double>& numbers) {
  std::ranges::copy(std::bit_cast<std::array<double, sizeof(Row) / sizeof(double)>>(row),
                    std::back_inserter(numbers));
}

}  // namespace

const TermKind& bond_kind() {
  static const TermKind kind{
      .list = "bonds",
      .title = "Bond",
      .nodes = bond_nodes,
      .joins = true,
      .outputs = {wrench_outputs[0],
                  wrench_outputs[1],
                  {.name = "bonded_area", .label = "Area", .has_gradient = false},
                  {.name = "dissipated", .label = "Dissipated", .has_gradient = false}},
      .fields = {bond_damage},
      .history_range = {0, 1},
      .loads = [](const Batch&, std::span<const double>) { return TermKind::Loads(); },
      .make = BondTerm::make};
  return kind;
}

Batch batch_of(const Bond& bond, const Model& model) {
  Batch batch{.kind = &bond_kind(),
              .name = bond.name,
              .origin = bond.origin,
              .history = bond.points.size(),
              .collider = bond.collider};
  const auto add = [&](std::span<const Index> vertices, const BondConstants<double>& constants,
                       const BondSettings& settings) {
    for (std::size_t i = 0; i < bond_nodes; ++i)
      batch.vertices.push_back(vertices[i < vertices.size() ? i : 0]);
    append_numbers(constants, batch.constants);
    append_numbers(settings, batch.settings);
  };
  for (const BondPoint& point : bond.points) {
    const auto law = Cohesion<>::of(bond.toughness, bond.strength, point.area, 0);
    add(std::span(point.vertices).first(point.count),
        {law.peak, law.end, point.offset, point.normal, point.weights}, {double(point.count), point.area});
    if (!bond.collider) std::ranges::copy(point.frame, batch.vertices.end() - 3);
    batch.middle += point.area * model.rest[point.vertices[0]];
  }
  batch.middle = batch.middle / bond.area();
  for (const auto& [vertices, weights, stiffness, points] : bond.hinges) {
    const Cohesion<> law{.end = 1e4};  // no change of slope comes near its onset
    add(vertices,
        {stiffness * law.reached(), law.end, {}, {}, {weights[0], weights[1], weights[2], weights[3]}},
        {4, 0, {double(points[0]), double(points[1])}});
  }
  return batch;
}

}  // namespace lissom
