#include "lissom/terms/suction/suction_term.hpp"

#include "lissom/adjoint/taped_step.hpp"
#include "lissom/contact/scales.hpp"
#include "lissom/terms/suction/chamber.hpp"
#include "lissom/terms/suction/cup.hpp"

namespace lissom {
namespace {

using suction::Chamber;
using suction::Footprint;

std::vector<Triangle> faces_in(const Batch& batch, std::size_t begin, std::size_t end) {
  std::vector<Triangle> faces(end - begin);
  for (std::size_t i = begin; i < end; ++i) std::ranges::copy(batch.element(i), faces[i - begin].begin());
  return faces;
}

auto places_in(const Field& position) {
  return [&position](Index vertex) { return position[vertex]; };
}

class SuctionTerm final : public Term {
 public:
  SuctionTerm(const Model& model, const Batch& batch)
      : Term(Role::load),
        batch_(batch),
        cup_(faces_in(batch, 0, std::size_t(batch.settings[suction::cup_face_count]))),
        rim_(rims_of(cup_).at(0)),
        objects_(model, faces_in(batch, cup_.size(), batch.element_count())),
        // Under a barrier, surfaces that touch are as far apart as its range.
        standoff_(suction::skin_of(model.body_of(rim_[0])) +
                  (model.contact.is_exact() ? 0 : contact_range(model))),
        radius_(std::sqrt(batch.settings[suction::lip_area] / std::numbers::pi)) {}

  void begin_step(const Stage& stage) override {
    span_ = stage.inverse_dt > 0 ? 1 / stage.inverse_dt : 0;
    vacuum_ =
        vacuum_after(batch_.history_in(stage.start.history)[suction::vacuum],
                     batch_.formulas_in(stage.loading.formulas)[0], batch_.constants[suction::build_time]);
    is_settled_ = false;
    energy_ = 0;
    seal_at(stage.start.position);
    is_idle = !footprint_ && span_ > 0;
  }

  void evaluate(const Field& position, Field& gradient, EnergySums& sums) override {
    add_gradient(position, 1, gradient);
    sums.total += energy_at(position);
  }

  void add_hessian(const Field& position, Curvature curvature, BlockMatrix& hessian) override {
    if (curvature != Curvature::exact) return;
    hessian.add_stencils<3>(chamber_.walls.size(), [&](std::size_t i, Stencil<3>& stencil) {
      stencil.vertices = chamber_.walls[i].corners;
      const auto entries =
          hessian_of<DrawnFace>(gathered(position, stencil.vertices), chamber_.walls[i].weights);
      for (int row = 0; row < 9; ++row) {
        for (int column = 0; column < 9; ++column)
          stencil.blocks[row / 3][column / 3](row % 3, column % 3) = entries[9 * row + column];
      }
    });
  }

  // An iterate that has left the object keeps the last chamber, and so is drawn back.
  std::optional<double> update_lagged(const Field& position, Field& gradient) override {
    if (!footprint_) return {};
    energy_ = energy_at(position);
    reference_ = position;
    std::optional<Footprint> found =
        objects_.footprint_of({rim_, places_in(position)}, position, forever, &*footprint_);
    if (!found) return {};
    add_gradient(position, -1, gradient);
    take(std::move(found), position);
    add_gradient(position, 1, gradient);
    return 0;
  }

  // A lip that has lifted stays open for the rest of the solve, so that the rounds end.
  bool has_branches() const override { return !is_idle; }
  bool revise(const Field& position) override {
    if (is_idle || is_settled_ || footprint_.has_value() == seal_of(position).has_value()) return false;
    is_settled_ = footprint_.has_value();
    seal_at(position);
    return true;
  }

  double cancelled(const EnergySums& /*sums*/) const override {
    return footprint_ ? vacuum_ * chamber_.area * (std::sqrt(chamber_.area) + norm(reference_[rim_[0]])) : 0;
  }

  void finish(const Field& /*position*/, State& end) const override {
    batch_.history_in(end.history)[suction::is_sealed] = double(footprint_.has_value());
    batch_.history_in(end.history)[suction::vacuum] = footprint_ ? vacuum_ : 0;
  }

  void read_out(const Field& position, const EnergySums& /*sums*/, StepReport& report) const override {
    Wrench& load = row_at<Wrench>(report.outputs, batch_.first_output);
    chamber_.for_gradients(places_in(position), [&](Index vertex, const Vec3& gradient, bool is_on_cup) {
      if (is_on_cup) load.add(-gradient, position[vertex]);
    });
    batch_.outputs_in(report.outputs)[suction::vacuum_out] = footprint_ ? vacuum_ : 0;
    batch_.outputs_in(report.outputs)[suction::area_out] = chamber_.area;
    const std::optional<Footprint> found = footprint_at(position, radius_);
    batch_.outputs_in(report.outputs)[suction::gap_out] =
        found ? std::clamp(found->gap - standoff_, 0.0, radius_) : radius_;
  }

  void replay(const State& end) override {
    is_settled_ = true;
    const bool has_acted = batch_.history_in(end.history)[suction::is_sealed] != 0;
    take(has_acted ? footprint_at(end.position, forever) : std::nullopt, end.position);
  }

  void linearise(TapedStep& step) override {
    if (!footprint_) return;
    const std::size_t carried = batch_.first_history + suction::vacuum;
    const Taped vacuum = vacuum_after(step.history(carried), step.formula(batch_, 0),
                                      step.parameter(batch_, suction::build_time));
    const auto at = [&](Index vertex) { return step.position(vertex); };
    const Chamber<Taped> chamber(cup_, rim_, *footprint_, vacuum, at);
    chamber.for_gradients(at, [&](Index vertex, const TapedVector& gradient, bool is_on_cup) {
      step.add_gradient(role, vertex, gradient);
      if (is_on_cup) step.add_loss(batch_.first_output, -gradient, step.position(vertex));
    });
    step.set_output(batch_, suction::vacuum_out, vacuum);
    step.set_output(batch_, suction::area_out, chamber.area);
    step.set_history(carried, vacuum);
  }

 private:
  template <class S>
  S vacuum_after(const S& before, const S& pump, const S& build_time) const {
    using std::exp;
    if (span_ == 0 || value_of(build_time) == 0) return pump;
    return pump + (before - pump) * exp(-span_ / build_time);
  }

  std::optional<Footprint> footprint_at(const Field& position, double reach) const {
    return objects_.footprint_of({rim_, places_in(position)}, position, reach);
  }
  std::optional<Footprint> seal_of(const Field& position) const {
    std::optional<Footprint> found = footprint_at(position, radius_);
    return found && found->gap - standoff_ <= batch_.settings[suction::seal_gap] ? found : std::nullopt;
  }

  void seal_at(const Field& position) { take(seal_of(position), position); }
  void take(std::optional<Footprint> footprint, const Field& position) {
    footprint_ = std::move(footprint);
    chamber_ = {};
    if (!footprint_) return;
    chamber_ = {cup_, rim_, *footprint_, vacuum_, places_in(position)};
    reference_ = position;
  }

  void add_gradient(const Field& position, double sign, Field& sum) const {
    chamber_.for_gradients(places_in(position),
                           [&](Index vertex, const Vec3& gradient, bool) { sum[vertex] += sign * gradient; });
  }

  // The work on the straight way from the last accepted iterate, by Simpson's rule, which is exact here.
  double energy_at(const Field& position) const {
    double work = 0;
    for (const double part : {0.0, 0.5, 1.0}) {
      const auto at = [&](Index vertex) {
        return reference_[vertex] + part * (position[vertex] - reference_[vertex]);
      };
      chamber_.for_gradients(at, [&](Index vertex, const Vec3& gradient, bool) {
        work += (part == 0.5 ? 4 : 1) * dot(gradient, position[vertex] - reference_[vertex]);
      });
    }
    return energy_ + work / 6;
  }

  const Batch& batch_;
  std::vector<Triangle> cup_;
  std::vector<Index> rim_;
  suction::Objects objects_;
  double standoff_;    // of the lip's vertices from what they touch
  double radius_;      // of a circle with the lip's area at rest
  double span_ = 0;    // of the stage; zero in statics
  double vacuum_ = 0;  // at its end, if the lip is sealed
  bool is_settled_ = false;
  std::optional<Footprint> footprint_;  // while it is sealed
  Chamber<double> chamber_;             // empty while it is not
  Field reference_;
  double energy_ = 0;  // there
};

}  // namespace

std::unique_ptr<Term> make_suction_term(const Model& model, const Topology& /*topology*/,
                                        const Batch& batch) {
  return std::make_unique<SuctionTerm>(model, batch);
}

}  // namespace lissom
