// Cohesive zones with a bilinear law (Camanho and Davila 2002): a constraint for each bond point, in their
// order, and then one for each hinge of a seam.
//
// Every constraint begins as one that cannot soften. A broken bond has no force, so any guess that opens a
// bond far enough is a minimum; the one that a real motion reaches is found by softening only the bonds that
// a balance has overloaded. A step that is solved once softens those that are damaged already.
#include "lissom/terms/bond/bond_constraints.hpp"
#include "lissom/terms/terms.hpp"

namespace lissom {
namespace {

double opening_at(const Constraint& constraint, const Field& position) {
  return norm(constraint.opening_of(constraint.slip_at(constraint.offset_at(position))));
}

class BondTerm final : public TieTerm {
 public:
  explicit BondTerm(const Model& model)
      : TieTerm(model, std::ranges::any_of(model.bonds, [](const Bond& bond) { return !bond.collider; })) {}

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
    for (Index i = 0; i < model_.bond_point_count(); ++i)
      end.history[model_.counts.history + i] =
          constraints_[i].cohesion.damage_at(opening_at(constraints_[i], position));
  }

  void read_out(const Field& position, const EnergySums& /*sums*/, StepReport& report) const override {
    const Constraint* constraint = constraints_.data();
    const auto pull = [&] { return constraint->respond<false>(constraint->offset_at(position)).gradient; };
    report.bonds.assign(model_.bonds.size(), {});
    report.bond_damage.assign(position.size(), 0.0);
    for (std::size_t i = 0; i < model_.bonds.size(); ++i) {
      BondReading& reading = report.bonds[i];
      for (const BondPoint& point : model_.bonds[i].points) {
        const Cohesion<> left = constraint->cohesion.after(opening_at(*constraint, position));
        reading.load.add(pull(), position[point.vertices[0]]);
        if (left.damage < 1) reading.area += point.area;
        for (const Index vertex : std::span(point.vertices).first(model_.bonds[i].is_seam ? 2 : 1))
          report.bond_damage[vertex] = std::max(report.bond_damage[vertex], left.damage);
        reading.dissipated += left.dissipated();
        ++constraint;
      }
    }
    for (std::size_t i = 0; i < model_.bonds.size(); ++i) {
      for (const SeamHinge& hinge : model_.bonds[i].hinges) {
        // Of a hinge's vertices only the last is the substrate's.
        report.bonds[i].load.add(-hinge.weights[3] * pull(), position[hinge.vertices[3]]);
        ++constraint;
      }
    }
  }

  void list_constants(ConstantTables& tables) const override {
    for (const Bond& bond : model_.bonds) {
      for (const BondPoint& point : bond.points) {
        const auto law = Cohesion<>::of(bond.toughness, bond.strength, point.area, 0);
        tables.add(BondPointConstants<double>{law.peak, law.end, point.offset, point.normal, point.weights});
      }
      for (const SeamHinge& hinge : bond.hinges)
        tables.add(SeamHingeConstants<double>{hinge.stiffness, hinge.weights});
    }
  }

  void linearise(TapedStep& step) override {
    for_each_constraint(step, [&](std::size_t bond, Index place, const BasicConstraint<Taped>& constraint) {
      if (constraints_[place].count == 0) return;
      const TapedVector pull = step.add_constraint(constraint);
      const Wrench& weights = step.view().weights.bonds[bond];
      if (place >= model_.bond_point_count())
        return step.add_loss(weights, -constraint.weights[3] * pull, step.position(constraint.vertices[3]));
      step.add_loss(weights, pull, step.position(constraint.vertices[0]));
      step.set_history(model_.counts.history + place,
                       constraint.cohesion.damage_at(norm(constraint.opening_of(constraint.slip))));
    });
  }

 private:
  // Calls `use(bond, place, constraint)`.
  template <class Step, class S = typename Step::Scalar>
  void for_each_constraint(Step& step, const auto& use) const {
    const auto damage_of = [&](Index point) { return step.history(model_.counts.history + point); };
    Index place = 0;
    for (std::size_t i = 0; i < model_.bonds.size(); ++i) {
      std::optional<BasicPose<S>> motion;
      if (const auto collider = model_.bonds[i].collider)
        motion = step.first_pose(*collider).motion_to(step.pose(*collider));
      for (const BondPoint& point : model_.bonds[i].points) {
        use(i, place, point_constraint(step, point, place, damage_of(place), motion));
        ++place;
      }
    }
    for (std::size_t i = 0; i < model_.bonds.size(); ++i) {
      const auto is_damaged = [&](Index point) { return 0 < damage_of(model_.bonds[i].first_point + point); };
      for (const SeamHinge& hinge : model_.bonds[i].hinges) {
        use(i, place,
            std::ranges::any_of(hinge.points, is_damaged)
                ? BasicConstraint<S>{.kind = ConstraintKind::bond}
                : hinge_constraint(step, hinge, place - model_.bond_point_count()));
        ++place;
      }
    }
  }

  std::vector<Constraint> constraints_at(const PlainStep& step) const override {
    std::vector<Constraint> constraints;
    constraints.reserve(constraints_.size());
    for_each_constraint(step, [&](std::size_t /*bond*/, Index /*place*/, const Constraint& constraint) {
      constraints.push_back(constraint);
    });
    return constraints;
  }

  // A hinge goes with the first of its two points.
  bool soften_where(const auto& test) {
    auto next = constraints_.begin();
    bool has_changed = false;
    for (; next != constraints_.begin() + model_.bond_point_count(); ++next) {
      if (!next->softens && test(*next)) next->softens = has_changed = true;
    }
    for (const Bond& bond : model_.bonds) {
      const auto softens = [&](Index point) { return constraints_[bond.first_point + point].softens; };
      for (const SeamHinge& hinge : bond.hinges) {
        if (std::ranges::any_of(hinge.points, softens))
          *next = {.kind = ConstraintKind::bond, .softens = true};
        ++next;
      }
    }
    return has_changed;
  }
};

}  // namespace

std::unique_ptr<Term> make_bond_term(const Model& model, const Topology& /*topology*/) {
  return model.bonds.empty() ? nullptr : std::make_unique<BondTerm>(model);
}

}  // namespace lissom
