#include "lissom/terms/tendon/tendon_term.hpp"

#include "lissom/adjoint/taped_step.hpp"
#include "lissom/math/field_algebra.hpp"
#include "lissom/terms/tendon/path.hpp"

namespace lissom {
namespace {

using tendon::Path;

// These three are a cavity's, and for its reasons. The penalty over the bodies' stiffness along the tendon;
// the least penalty, over tension / length; and how much stiffer the adjoint's is, which has no multiplier.
constexpr double penalty_gain = 30, least_modulus = 100, adjoint_gain = 1e4;

// What follows from a tension, however that comes about.
class TendonTerm : public Term {
 public:
  explicit TendonTerm(const Batch& batch) : Term(Role::load), batch_(batch) {}

  void evaluate(const Field& position, Field& gradient, EnergySums& sums) final {
    const Path path = path_at(position);
    add_slopes(path, tension_at(path.length), gradient);
    sums.total += energy_at(path.length);
  }

  // A taut segment resists a move across it with T / l.
  void add_hessian(const Field& position, Curvature /*curvature*/, BlockMatrix& hessian) final {
    const Path path = path_at(position);
    const double tension = tension_at(path.length);
    for (std::size_t i = 0; i < path.lengths.size() && tension > 0; ++i) {
      const Mat3 across =
          tension / path.lengths[i] * (Mat3::identity() - outer(path.directions[i], path.directions[i]));
      for_segment(i, [&](Index row, double left) {
        for_segment(i, [&](Index column, double right) { hessian(row, column) += left * right * across; });
      });
    }
  }

  std::optional<double> update_lagged(const Field& position, Field& /*gradient*/) final {
    follow(position);
    return {};
  }

  std::span<const double> springs() const final { return springs_; }

  void read_out(const Field& position, const EnergySums& /*sums*/, StepReport& report) const final {
    const double length = path_at(position).length;
    batch_.outputs_in(report.outputs)[tendon::tension_out] = tension_at(length);
    batch_.outputs_in(report.outputs)[tendon::length_out] = length;
  }

  void linearise(TapedStep& step) final {
    std::vector<Taped> constants(batch_.constants.size());
    for (std::size_t i = 0; i < constants.size(); ++i) constants[i] = step.parameter(batch_, i);
    const auto constant = [&](std::size_t i) { return constants[i]; };
    const Path<Taped> path(
        batch_, [&](Index vertex) { return step.position(vertex); }, constant);
    const Taped tension = taped_tension(step, path.length, constants);
    path.for_slopes(batch_, constant, [&](Index vertex, const TapedVector& slope) {
      step.add_gradient(role, vertex, tension * slope);
    });
    step.set_output(batch_, tendon::tension_out, tension);
    step.set_output(batch_, tendon::length_out, path.length);
  }

 protected:
  virtual double tension_at(double length) const = 0;
  virtual double energy_at(double length) const = 0;
  virtual Taped taped_tension(TapedStep& step, const Taped& length,
                              std::span<const Taped> constants) const = 0;

  // The springs bound each segment's Hessian, by Cauchy and Schwarz's inequality.
  virtual void follow(const Field& position) {
    const Path path = path_at(position);
    springs_.assign(position.size(), 0.0);
    for (std::size_t i = 0; i < path.lengths.size(); ++i) {
      double sum = 0;
      for_segment(i, [&](Index, double weight) { sum += std::abs(weight); });
      const double scale = sum * tension_at(path.length) / path.lengths[i];
      for_segment(i, [&](Index vertex, double weight) { springs_[vertex] += scale * std::abs(weight); });
    }
  }

  Path<double> path_at(const Field& position) const {
    return {batch_, [&](Index vertex) { return position[vertex]; },
            [this](std::size_t i) { return batch_.constants[i]; }};
  }

  void add_slopes(const Path<double>& path, double scale, Field& sum) const {
    path.for_slopes(
        batch_, [this](std::size_t i) { return batch_.constants[i]; },
        [&](Index vertex, const Vec3& slope) { sum[vertex] += scale * slope; });
  }

  // The size of the numbers whose differences make the length.
  double reach_at(const Field& position) const {
    return batch_.settings[tendon::rest_length] + largest_magnitude(position[batch_.vertices[0]]);
  }

  const Batch& batch_;
  std::vector<double> springs_;

 private:
  // Calls `use(vertex, its weight in the segment's vector)`.
  template <class Use>
  void for_segment(std::size_t segment, const Use& use) const {
    for (const std::size_t guide : {segment, segment + 1}) {
      tendon::for_vertices(batch_, guide, [&](Index vertex, std::size_t i) {
        use(vertex, guide == segment ? -batch_.constants[i] : batch_.constants[i]);
      });
    }
  }
};

class TensedTendon final : public TendonTerm {
 public:
  using TendonTerm::TendonTerm;

  void begin_step(const Stage& stage) override {
    tension_ = batch_.formulas_in(stage.loading.formulas)[0];
    start_length_ = path_at(stage.start.position).length;
    reach_ = reach_at(stage.start.position);
    follow(stage.start.position);
  }

  double cancelled(const EnergySums& /*sums*/) const override { return tension_ * reach_; }

 private:
  double tension_at(double /*length*/) const override { return tension_; }
  double energy_at(double length) const override { return tension_ * (length - start_length_); }
  Taped taped_tension(TapedStep& step, const Taped& /*length*/,
                      std::span<const Taped> /*constants*/) const override {
    return step.formula(batch_, 0);
  }

  double tension_ = 0, start_length_ = 0, reach_ = 0;
};

class ReeledTendon final : public TendonTerm {
 public:
  ReeledTendon(const Model& model, const Topology& topology, const Batch& batch)
      : TendonTerm(batch), first_length_(path_at(model.start_or_rest()).length) {
    for (const Index vertex : batch.vertices) {
      const Body& body = model.body_of(vertex);
      if (body.kind == Body::Kind::rigid) {
        rigid_mass_ = std::max(rigid_mass_, 4 * model.mass[vertex]);
      } else {
        const double depth =
            body.kind == Body::Kind::film ? body.film.thickness : topology.spacing_at(model, vertex);
        soft_stiffness_ =
            std::min(soft_stiffness_.value_or(forever), topology.material_at(model, vertex).mu * depth);
      }
    }
  }

  void begin_step(const Stage& stage) override {
    const std::span history = batch_.history_in(stage.start.history);
    pull_ = batch_.formulas_in(stage.loading.formulas)[0];
    pull_rate_ = (pull_ - history[tendon::last_pull]) * stage.inverse_dt;
    multiplier_ = history[tendon::multiplier];
    reach_ = reach_at(stage.start.position);
    is_solved_once_ = stage.is_solved_once;
    is_replayed_ = false;
    load_ = rigid_mass_ * norm(stage.loading.gravity);
    for (const Vec3& force : stage.loading.forces) load_ += norm(force);
    // Until a solver has found the bodies' compliance, the penalty is about the stiffness at one guide.
    const double inertia = stage.inverse_dt > 0 ? rigid_mass_ * stage.inertia.per_mass : 0;
    penalty_ = history[tendon::penalty] > 0 ? history[tendon::penalty]
                                            : soft_stiffness_.value_or(penalty_gain * inertia);
    set_stiffness();
    follow(stage.start.position);
  }

  std::span<const RankOne> rank_ones() const override { return {&along_, 1}; }
  bool has_multipliers() const override { return true; }

  void update_multipliers(const Field& position) override {
    multiplier_ = tension_at(path_at(position).length);
    if (along_.compliance > 0) penalty_ = penalty_gain / along_.compliance;
    set_stiffness();
    follow(position);
  }

  double cancelled(const EnergySums& /*sums*/) const override { return multiplier_ * reach_; }

  void finish(const Field& position, State& end) const override {
    const std::span history = batch_.history_in(end.history);
    history[tendon::multiplier] = tension_at(path_at(position).length);
    history[tendon::penalty] = penalty_;
    history[tendon::last_pull] = pull_;
  }

  // The work from outside is the reel's, and not the tendon's on the bodies. The multiplier is the tension
  // also where the start is read, at which the pull has not been made yet.
  void add_flows(const Field& position, const Field& velocity, Flows& flows) const override {
    const Path path = path_at(position);
    const double tension = tension_at(path.length), settled = is_solved_once_ ? tension : multiplier_;
    Field loads(position.size());
    add_slopes(path, tension, loads);
    flows.stored += settled * settled / (2 * batch_.constants[tendon::stiffness]);
    flows.power += dot_product(loads, velocity) + settled * pull_rate_;
  }

  void replay(const State& end) override {
    const std::span history = batch_.history_in(end.history);
    is_replayed_ = true;
    multiplier_ = history[tendon::multiplier];
    penalty_ = history[tendon::penalty];
    set_stiffness(adjoint_gain);
  }

 private:
  // The stretch beyond that which the multiplier gives.
  template <class S>
  S excess_of(const S& length, const S& first_length, const S& pull, const S& stiffness) const {
    return length - first_length + pull - multiplier_ / stiffness;
  }

  // Negative where it is slack.
  double trial_at(double length) const {
    if (is_replayed_) return multiplier_ > 0 ? multiplier_ : -1;
    return multiplier_ +
           stiffness_ * excess_of(length, first_length_, pull_, batch_.constants[tendon::stiffness]);
  }
  double tension_at(double length) const override { return std::max(trial_at(length), 0.0); }
  double energy_at(double length) const override {
    const double tension = tension_at(length);
    return (tension - multiplier_) * (tension + multiplier_) / (2 * stiffness_);
  }

  // It is the multiplier that the solve found, and changes as the law asks.
  Taped taped_tension(TapedStep& step, const Taped& length, std::span<const Taped> constants) const override {
    if (multiplier_ == 0) return 0;
    const Path<Taped> first(
        batch_, [&](Index vertex) { return step.first_position(vertex); },
        [&](std::size_t i) { return constants[i]; });
    const Taped excess =
        excess_of(length, first.length, step.formula(batch_, 0), constants[tendon::stiffness]);
    return multiplier_ + stiffness_ * (excess - excess.value);
  }

  // Without updates of the multiplier, or any scale for a penalty, it is the tendon's own stiffness.
  void set_stiffness(double gain = 1) {
    const double penalty =
        gain * std::max(penalty_, least_modulus * std::max(multiplier_, load_) / first_length_);
    stiffness_ =
        1 / (1 / batch_.constants[tendon::stiffness] + (is_solved_once_ || penalty == 0 ? 0 : 1 / penalty));
  }

  void follow(const Field& position) override {
    TendonTerm::follow(position);
    const Path path = path_at(position);
    along_.direction.assign(position.size(), {});
    add_slopes(path, 1, along_.direction);
    along_.stiffness = trial_at(path.length) >= 0 ? stiffness_ : 0;
    double sum = 0;
    for (const Vec3& slope : along_.direction) sum += norm(slope);
    for (std::size_t i = 0; i < springs_.size(); ++i)
      springs_[i] += along_.stiffness * sum * norm(along_.direction[i]);
  }

  double first_length_;
  double rigid_mass_ = 0;                 // of the heaviest that it runs through
  std::optional<double> soft_stiffness_;  // of the softest element that it runs through
  double load_ = 0;                       // about what it may have to hold
  double pull_ = 0, pull_rate_ = 0, reach_ = 0;
  double multiplier_ = 0, penalty_ = 0, stiffness_ = 0;
  bool is_solved_once_ = false, is_replayed_ = false;
  RankOne along_;
};

}  // namespace

std::unique_ptr<Term> make_tensed_tendon(const Model& /*model*/, const Topology& /*topology*/,
                                         const Batch& batch) {
  return std::make_unique<TensedTendon>(batch);
}

std::unique_ptr<Term> make_reeled_tendon(const Model& model, const Topology& topology, const Batch& batch) {
  return std::make_unique<ReeledTendon>(model, topology, batch);
}

}  // namespace lissom
