#include "lissom/adjoint/taped_step.hpp"
#include "lissom/terms/carrier/carrier_energy.hpp"
#include "lissom/terms/terms.hpp"

namespace lissom {
namespace {

class CarrierTerm final : public Term {
 public:
  CarrierTerm(const Model& model, const Topology& topology)
      : Term(Role::material),
        model_(model),
        topology_(topology),
        corners_(corners_pattern(model, topology)),
        energy_(model) {}

  void begin_step(const Stage& stage) override {
    start_ = &stage.start.position, inverse_dt_ = stage.inverse_dt;
  }
  void evaluate(const Field& position, Field& gradient, EnergySums& sums) override {
    const CarrierEnergy::Sums own =
        energy_.evaluate(position, *start_, inverse_dt_, sums.inverted_corners > 0, gradient);
    sums += {own.elastic + own.viscous, own.elastic, own.inverted_points};
  }
  void add_hessian(const Field& position, Curvature curvature, BlockMatrix& hessian) override {
    energy_.add_hessian(position, *start_, inverse_dt_, curvature, hessian);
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
  void add_product(const Field& adjoint, Field& product) override {
    hessian_.value().add_product(adjoint, product);
  }
  void add_cotangents(const SolveView& view, const Field& adjoint) override {
    Constants& sinks = view.cotangents.constants;
    energy_.add_slopes(view.position, *start_, inverse_dt_, adjoint,
                       {view.by_start.position, sinks.tets, sinks.of_terms.rows<CarrierConstants>()});
  }

 private:
  const Model& model_;
  const Topology& topology_;
  Lists corners_;
  CarrierEnergy energy_;
  const Field* start_ = nullptr;
  double inverse_dt_ = 0;
  std::optional<BlockMatrix> hessian_;
};

}  // namespace

std::unique_ptr<Term> make_carrier_term(const Model& model, const Topology& topology) {
  return model.carriers.empty() ? nullptr : std::make_unique<CarrierTerm>(model, topology);
}

}  // namespace lissom
