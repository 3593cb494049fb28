// The stretching of films: a tension-field membrane, after Pipkin, and a limiter beside it.
#include "lissom/adjoint/taped_step.hpp"
#include "lissom/sim/fields.hpp"
#include "lissom/terms/terms.hpp"

namespace lissom {
namespace {

void record_film(TapedStep& step, Index index) {
  const SolveView& view = step.view();
  Tape& tape = step.tape();
  const Model& model = view.potential.model();
  const Body& body = model.bodies[index];
  const auto input = [&](double FilmConstants::*member) {
    return tape.input(view.constants.films[index].*member, view.cotangents.constants.films[index].*member);
  };
  const Taped stiffness = input(&FilmConstants::stiffness), poisson = input(&FilmConstants::poisson),
              limiter = input(&FilmConstants::limiter_stiffness), floor = input(&FilmConstants::floor),
              ratio = view.potential.inverse_dt() * input(&FilmConstants::retardation);
  const StrainCaps<Taped> caps{input(&FilmConstants::lower_cap), input(&FilmConstants::upper_cap)};
  for (Index i = body.faces.begin; i < body.faces.end; ++i) {
    const auto& [a, b, c] = model.faces[i];
    const RestTriangle<double>& shape = view.constants.faces[i];
    RestTriangle<double>& sink = view.cotangents.constants.faces[i];
    const RestTriangle<Taped> rest{tape.input(shape.xx, sink.xx), tape.input(shape.xy, sink.xy),
                                   tape.input(shape.yy, sink.yy)};
    const Tangents<Taped> now =
        rest.deformed(step.position(b) - step.position(a), step.position(c) - step.position(a));
    const PlaneTensor<Taped> strain = now.strain(), before = rest.deformed(step.start(b) - step.start(a),
                                                                           step.start(c) - step.start(a))
                                                                 .strain();
    const Taped area = rest.area();
    const auto stress_of = [&](const Taped& modulus, const auto& bounds) {
      const auto response = DampedMembrane<Taped>::at(strain, before, poisson, bounds, ratio);
      return modulus * response.gain * area * response.state.stress;
    };
    PlaneTensor<Taped> stress = stress_of(stiffness, StressFloor<Taped>{floor / area});
    if (limiter.value > 0) stress = stress + stress_of(limiter, caps);
    const TapedVector x = rest.slopes(stress.mean + stress.skew, stress.shear),
                      y = rest.slopes(stress.shear, stress.mean - stress.skew);
    for (int corner = 0; corner < 3; ++corner)
      step.add_gradient(Term::Role::swept, model.faces[i][corner], now.along(x[corner], y[corner]));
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

  void linearise(TapedStep& step) override {
    for (Index body = 0; body < Index(model_.bodies.size()); ++body) {
      if (model_.bodies[body].kind == Body::Kind::film) record_film(step, body);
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
