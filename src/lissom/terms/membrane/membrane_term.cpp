// The stretching of films: a tension-field membrane, after Pipkin, and a limiter beside it.
#include "lissom/adjoint/taped_step.hpp"
#include "lissom/sim/fields.hpp"
#include "lissom/terms/terms.hpp"

namespace lissom {
namespace {

void record_film(TapedStep& step, const Body& body, const FilmLaw<Taped>& law) {
  const SolveView& view = step.view();
  for (Index i = body.faces.begin; i < body.faces.end; ++i) {
    const Triangle& face = view.potential.model().faces[i];
    const MembraneElement<Taped> element(
        law, step.input(view.constants.faces[i], view.cotangents.constants.faces[i]), face,
        [&](Index vertex) { return step.position(vertex); }, [&](Index vertex) { return step.start(vertex); },
        view.potential.inverse_dt());
    PlaneTensor<Taped> stress{};
    law.for_each_layer(element.rest.area(), [&](const Taped& stiffness, const auto& bounds) {
      stress = stress + element.stress(stiffness, bounds);
    });
    const TapedMatrix gradient = element.gradient(stress);
    for (int corner = 0; corner < 3; ++corner)
      step.add_gradient(Term::Role::swept, face[corner], gradient[corner]);
  }
}

class MembraneTerm final : public Term {
 public:
  MembraneTerm(const Model& model, const Topology& topology)
      : Term(Role::swept), model_(model), elastic_(topology.parts.size()), viscous_(elastic_) {
    for (const Body& body : model.bodies) {
      if (body.kind != Body::Kind::film) continue;
      const double modulus = membrane_stiffness(body.film) + limiter_stiffness(body.film);
      for (Index face = body.faces.begin; face < body.faces.end; ++face) {
        const RestTriangle<double> rest = rest_triangle(model, model.faces[face]);
        const double shape =
            2 * rest.area() * (rest.xx * rest.xx + rest.xy * (rest.xy + rest.yy) + rest.yy * rest.yy);
        const Index part = topology.part_of[model.faces[face][0]];
        elastic_[part] += shape * modulus;
        viscous_[part] += shape * modulus * retardation_time(body.film);
        scale_ += modulus * (1 - body.film.poisson) / 2 * rest.area();
      }
    }
  }

  void begin_step(const Stage& stage) override {
    start_ = &stage.start.position, inverse_dt_ = stage.inverse_dt;
  }
  void add_hessian(const Field& position, Curvature curvature, BlockMatrix& hessian) override {
    add_membrane_hessian(model_, position, *start_, inverse_dt_, curvature, hessian);
  }
  void read_out(const Field& position, const EnergySums& /*sums*/, StepReport& report) const override {
    report.overloads = find_overloads(model_, position);
  }
  bool has_mixed_form() const override { return true; }
  void add_stiffness(std::span<double> of_parts) const override {
    for (std::size_t i = 0; i < of_parts.size(); ++i) of_parts[i] += elastic_[i] + inverse_dt_ * viscous_[i];
  }
  double energy_scale() const override { return scale_; }
  // It has no large terms that cancel: its rounding is that of the strain times the stress.
  double cancelled(const EnergySums& sums) const override {
    return 0.01 * std::sqrt(scale_ * std::abs(sums.elastic));
  }

  void list_constants(ConstantTables& tables) const override {
    for (const Body& body : model_.bodies) {
      if (body.kind == Body::Kind::film) tables.add(law_of(body.film));
    }
  }
  void linearise(TapedStep& step) override {
    std::size_t film = 0;
    for (const Body& body : model_.bodies) {
      if (body.kind == Body::Kind::film) record_film(step, body, step.row<FilmLaw>(film++));
    }
  }

 private:
  const Model& model_;
  std::vector<double> elastic_, viscous_;  // each part's stiffness
  double scale_ = 0, inverse_dt_ = 0;
  const Field* start_ = nullptr;
};

}  // namespace

std::unique_ptr<Term> make_membrane_term(const Model& model, const Topology& topology) {
  return has_films(model) ? std::make_unique<MembraneTerm>(model, topology) : nullptr;
}

}  // namespace lissom
