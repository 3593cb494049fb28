#include <fmt/format.h>

#include "lissom/adjoint/taped_step.hpp"
#include "lissom/model/carrier_fit.hpp"
#include "lissom/terms/carrier/carrier_energy.hpp"
#include "lissom/terms/terms.hpp"

namespace lissom {
namespace {

// A carried body may be shifted as a whole. The reset's pose also follows how its mass is spread.
void require_same_carrier(const Model& base, const Model& other, std::size_t index) {
  const Carrier &carrier = base.carriers[index], &moved = other.carriers[index];
  const Index first = carrier.vertices.begin;
  LossChange::require(carrier.options.resets == moved.options.resets,
                      "turns off a carrier's reset, unless carrier.reset is given");
  const std::string& name = base.bodies[carrier.body].name;
  const bool is_lattice = carrier.is_lattice();
  for (Index vertex = first; vertex < carrier.vertices.end; ++vertex) {
    const Vec3 change = other.rest[vertex] - other.rest[first] - (base.rest[vertex] - base.rest[first]);
    LossChange::require(norm(change) < 1e-10 * carrier.spacing(),
                        fmt::format("changes the shape or the attitude of carried body '{}'", name));
    LossChange::require(
        !carrier.options.resets || is_lattice ||
            std::abs(other.mass[vertex] * base.mass[first] / (other.mass[first] * base.mass[vertex]) - 1) <
                1e-10,
        fmt::format("shifts the mass within body '{}', whose carrier is reset", name));
  }
  LossChange::require(
      std::ranges::equal(carrier.cells, moved.cells, {}, &Carrier::Cell::tet, &Carrier::Cell::tet),
      "changes a carrier's cells");
}

class CarrierTerm final : public BodyTerm {
 public:
  CarrierTerm(const Model& model, const Topology& topology)
      : BodyTerm(Role::material, model, topology),
        corners_(corners_pattern(model, topology)),
        energy_(model) {
    for (const Carrier& carrier : model.carriers) {
      if (carrier.options.resets && !carrier.is_lattice()) resets_.emplace_back(&carrier, nullptr);
    }
  }

  void evaluate(const Field& position, Field& gradient, EnergySums& sums) override {
    const CarrierEnergy::Sums own =
        energy_.evaluate(position, *start_, inverse_dt_, sums.inverted_corners > 0, gradient);
    sums += {own.elastic + own.viscous, own.elastic, own.inverted_points, own.viscous};
  }
  void add_hessian(const Field& position, Curvature curvature, BlockMatrix& hessian) override {
    energy_.add_hessian(position, *start_, inverse_dt_, curvature, hessian);
  }

  bool has_reset() const override { return !resets_.empty(); }
  void reset(const Field& free, Field& position) override {
    for (const auto& [carrier, one] : resets_for(free)) one->apply(position);
  }
  void reverse_reset(const Field& free, const Field& position, Field& by_position) override {
    for (const auto& [carrier, one] : resets_for(free)) one->reverse(position, by_position);
  }

  void list_constants(ConstantTables& tables) const override {
    for (const Carrier& carrier : model_.carriers)
      tables.add(CarrierConstants{carrier.options.weight, carrier.options.inversion_factor});
  }
  void linearise(TapedStep& step) override {
    const Field& position = step.view().position;
    add_hessian(position, Curvature::exact,
                hessian_.emplace(energy_.inverted_tets(position).empty() ? corners_ : topology_.neighbours));
  }
  void add_cotangents(const SolveView& view, const Field& adjoint) override {
    Constants& sinks = view.cotangents.constants;
    energy_.add_cotangents(view.position, *start_, inverse_dt_, adjoint,
                           {view.by_start.position, sinks.tets, sinks.of_terms.rows<CarrierConstants>()});
  }
  void end_backward(Cotangents& cotangents) const override {
    for (const Carrier& carrier : model_.carriers)
      cotangents.without_rest.emplace(carrier.body, "rides on a carrier");
    cotangents.further_changes.emplace_back([&base = model_](const LossChange& change) {
      for (const LossChange::Side& side : change.sides) {
        for (std::size_t i = 0; i < base.carriers.size(); ++i) require_same_carrier(base, side.model, i);
      }
    });
  }

 private:
  using Resets = std::vector<std::pair<const Carrier*, std::unique_ptr<CarrierReset>>>;

  // Each has a factor, which is made when it is first needed.
  const Resets& resets_for(const Field& free) {
    for (auto& [carrier, one] : resets_) {
      if (!one || !one->suits(free)) one = std::make_unique<CarrierReset>(model_, *carrier, free);
    }
    return resets_;
  }

  Lists corners_;
  CarrierEnergy energy_;
  Resets resets_;
};

}  // namespace

std::unique_ptr<Term> make_carrier_term(const Model& model, const Topology& topology) {
  return model.carriers.empty() ? nullptr : std::make_unique<CarrierTerm>(model, topology);
}

}  // namespace lissom
