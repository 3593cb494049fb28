#include "lissom/terms/drive/drive_term.hpp"

#include "lissom/adjoint/taped_step.hpp"
#include "lissom/energy/ties.hpp"

namespace lissom {
namespace {

// A drive lags by up to this share of its body's largest radius before it pushes with all its force.
constexpr double servo_give = 1e-4;

class DriveTerm final : public TieTerm {
 public:
  DriveTerm(const Model& model, const Topology& topology, const Batch& batch)
      : model_(model), batch_(batch), rigid_(topology.rigid_of[batch.vertices[0]]) {}

  void begin_step(const Stage& stage) override {
    const std::span formulas = batch_.formulas_in(stage.loading.formulas);
    const double radius = model_.rigids[rigid_].radii.x, fingers = double(batch_.vertices.size());
    ties_.links = {axial_link(-1, distance_ = formulas[0], {fingers * formulas[1], servo_give * radius})};
    if (fingers > 1 && stage.loading.acts[batch_.index]) {
      // The gear has the same law, so far from its limit that it is a spring.
      const double give = 1e3 * radius;
      ties_.links.push_back(axial_link(1, formulas[2], {0.1 * stage.rigidity[rigid_] * give, give}));
    }
    ties_.follow(stage.start.position);
  }

  void read_out(const Field& position, const EnergySums& /*sums*/, StepReport& report) const override {
    const Link& link = ties_.links[0];
    const Vec3 offset = link.offset_at(position);
    const std::span outputs = batch_.outputs_in(report.outputs);
    outputs[0] = 0 - link.weights[0] * dot(link.normal, link.respond<false>(offset).gradient);
    outputs[1] = distance_ + dot(link.normal, link.slip_at(offset));
  }

  void linearise(TapedStep& step) override {
    const TapedVector direction{step.parameter(batch_, 0), step.parameter(batch_, 1),
                                step.parameter(batch_, 2)};
    for (const Link& link : ties_.links) {
      const bool is_gear = &link != ties_.links.data();
      TapedVector moved;
      for (int i = 0; i < link.count; ++i)
        moved += link.weights[i] * (step.position(link.vertices[i]) - step.first_position(link.vertices[i]));
      const Taped lag = dot(direction, moved) - step.formula(batch_, is_gear ? 2 : 0);
      const Taped limit = is_gear ? link.friction.limit : double(link.count) * step.formula(batch_, 1);
      const Taped pull = friction_secant(limit, link.friction.give, lag.value < 0 ? -lag : lag) * lag;
      for (int i = 0; i < link.count; ++i)
        step.add_link_gradient(link.vertices[i], link.weights[i] * pull * direction);
      if (is_gear) continue;
      step.set_output(batch_, 0, -link.weights[0] * pull);
      step.set_output(batch_, 1, dot(direction, moved));
    }
  }

 private:
  // Of the first centre and `sign` times the second, or of the first alone.
  Link axial_link(double sign, double distance, const Friction& law) const {
    const Vec3 direction{batch_.constants[0], batch_.constants[1], batch_.constants[2]};
    Link link{.count = int(batch_.vertices.size()),
              .normal = direction,
              .friction = law,
              .kind = Link::Kind::axial};
    for (int i = 0; i < link.count; ++i) {
      link.vertices[i] = batch_.vertices[i];
      link.weights[i] = (i == 0 ? 1 : sign) / link.count;
    }
    link.origin = link.offset_at(model_.start_or_rest()) + distance * direction;
    return link;
  }

  const Model& model_;
  const Batch& batch_;
  Index rigid_;
  double distance_ = 0;
};

}  // namespace

std::unique_ptr<Term> make_drive_term(const Model& model, const Topology& topology, const Batch& batch) {
  return std::make_unique<DriveTerm>(model, topology, batch);
}

}  // namespace lissom
