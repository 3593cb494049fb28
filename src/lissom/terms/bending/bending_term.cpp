#include "lissom/adjoint/taped_step.hpp"
#include "lissom/energy/membrane.hpp"
#include "lissom/solve/tuning.hpp"
#include "lissom/terms/bending/bending_adjoint.hpp"
#include "lissom/terms/terms.hpp"

namespace lissom {
namespace {

void require_same_edges(const Model& base, const Body& film, const LossChange& change) {
  for (const Triangle& face : base.faces_of(film)) {
    for (int i = 0; i < 3; ++i) {
      const auto length = [&](const Model& in) {
        return norm(in.rest[face[i]] - in.rest[face[(i + 1) % 3]]);
      };
      for (const LossChange::Side& side : change.sides)
        LossChange::require(std::abs(length(side.model) / length(base) - 1) < 1e-10,
                            "changes the rest shape of a film that bends");
    }
  }
}

class BendingTerm final : public Term {
 public:
  BendingTerm(const Model& model, const Topology& topology)
      : Term(Role::material), model_(model), bending_(model, topology) {}

  bool empty() const { return bending_.empty(); }

  void begin_step(const Stage& stage) override {
    bending_.hold(stage.inertia.free);
    bending_.begin_step(stage.start.position, stage.inverse_dt);
  }
  void evaluate(const Field& position, Field& gradient, EnergySums& sums) override {
    const BendingEnergy energy = bending_.evaluate(position, gradient);
    sums += {.total = energy.elastic + energy.viscous, .elastic = energy.elastic, .viscous = energy.viscous};
  }
  void add_hessian(const Field& position, Curvature curvature, BlockMatrix& hessian) override {
    bending_.add_hessian(position, curvature, width_, hessian);
  }
  std::span<const double> springs() const override { return bending_.bounds(); }
  Bandwidth bandwidth_for(double inverse_dt) const override {
    const double ratio = bending_.stiffness_ratio(inverse_dt);
    return ratio < tuning::narrow_from ? Bandwidth::diagonal
           : ratio < tuning::full_from ? Bandwidth::narrow
                                       : Bandwidth::full;
  }
  void set_bandwidth(Bandwidth width, Lists& pattern) override { pattern = bending_.pattern(width_ = width); }

  void list_constants(ConstantTables& tables) const override {
    for (const Body& body : model_.bodies) {
      const FilmMaterial& film = body.film;
      tables.add(body.kind == Body::Kind::film
                     ? BendingConstants{film.rigidity(), film.poisson, retardation_time(film)}
                     : BendingConstants());
    }
  }
  void linearise(TapedStep& step) override {
    const SolveView& view = step.view();
    adjoint_.linearise(view.position, view.start.position, view.potential.inverse_dt());
  }
  void add_product(const Field& adjoint, Field& product) override { adjoint_.add_product(adjoint, product); }
  void add_cotangents(const SolveView& view, const Field& adjoint) override {
    adjoint_.add_cotangents(adjoint, view.by_start.position,
                            view.cotangents.constants.of_terms.rows<BendingConstants>());
  }
  void end_backward(Cotangents& cotangents) const override {
    for (const Body& body : model_.bodies) {
      if (body.kind != Body::Kind::film || body.film.rigidity() == 0) continue;
      cotangents.without_rest.emplace(Index(&body - model_.bodies.data()),
                                      "is a film that bends; set its material.bending to 0");
      cotangents.further_changes.emplace_back(
          [&body, &base = model_](const LossChange& change) { require_same_edges(base, body, change); });
    }
  }

 private:
  const Model& model_;
  Bending bending_;
  Bandwidth width_ = Bandwidth::full;
  BendingAdjoint adjoint_{bending_};
};

}  // namespace

std::unique_ptr<Term> make_bending_term(const Model& model, const Topology& topology) {
  auto term = std::make_unique<BendingTerm>(model, topology);
  return term->empty() ? nullptr : std::move(term);
}

}  // namespace lissom
