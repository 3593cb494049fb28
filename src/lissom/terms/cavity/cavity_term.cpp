#include "lissom/terms/cavity/cavity_term.hpp"

#include <fmt/format.h>

#include "lissom/math/field_algebra.hpp"
#include "lissom/terms/cavity/element.hpp"
#include "lissom/terms/element_term.hpp"

namespace lissom {
namespace {

// The penalty over the wall's own stiffness. An update leaves about its inverse of the pressure's error; more
// would make the volume's curvature stall the line search.
constexpr double penalty_gain = 30;
// The least bulk modulus of the penalty, over the pressure. With it, a converged step has its volume to 2e-5.
constexpr double least_modulus = 100;
// The adjoint has no multiplier, but a penalty that is this much stiffer.
constexpr double adjoint_gain = 1e4;

// The fluid during one stage, in doubles or on the tape.
template <class S>
struct Fluid {
  bool is_gas = false, is_open = false;
  S first_pressure, ambient, density, added;
  S amount;  // before anything was added: a liquid's volume, or a gas's times its absolute pressure
  Vector3<S> gravity;
  S start_volume;
  Vector3<S> origin, coasting;  // the centroid at the start, and how far that would coast
  double per_mass = 0, inverse_dt = 0;

  S amount_in(const S& volume) const { return is_gas ? (first_pressure + ambient) * volume : volume; }
  S added_amount() const { return is_gas ? ambient * added : added; }
  S amount_after(const S& volume) const { return is_open ? amount_in(volume) - added_amount() : amount; }

  S volume_at(const S& pressure) const {
    if (is_open) return start_volume;
    return is_gas ? (amount + added_amount()) / (pressure + ambient) : amount + added;
  }

  Vector3<S> acceleration(const Vector3<S>& first_moment, const S& volume) const {
    return S(per_mass) * (first_moment / volume - coasting);
  }

  Parameters<CavityWall, S> field(const S& pressure, const Vector3<S>& slope) const {
    return {origin.x, origin.y, origin.z, pressure, slope.x, slope.y, slope.z};
  }
};

// The pressure at the origin and its gradient, and its mean over the fluid.
template <class S>
struct Pressure {
  Pressure(const Fluid<S>& fluid, const S& at_origin, const VolumeMoments<S>& moments, const S& volume)
      : value(at_origin),
        slope(fluid.density * (fluid.gravity - fluid.acceleration(moments.first, volume))),
        mean(value + dot(slope, moments.first) / volume) {}

  S value;
  Vector3<S> slope;
  S mean;
};

class CavityTerm final : public Term {
 public:
  CavityTerm(const Model& model, const Topology& topology, const Batch& batch)
      : Term(Role::load), batch_(batch), wall_(batch), wall_modulus_(batch.settings[cavity::film_modulus]) {
    for (const Index vertex : batch.vertices) {
      if (model.body_of(vertex).kind == Body::Kind::solid)
        wall_modulus_ = std::max(wall_modulus_, topology.material_at(model, vertex).mu);
    }
  }

  void begin_step(const Stage& stage) override {
    const State& start = stage.start;
    const std::span history = batch_.history_in(start.history);
    is_filled_ = history[cavity::is_filled] != 0;
    is_replayed_ = false;
    fluid_ = {.is_gas = batch_.settings[cavity::is_gas] != 0,
              .is_open = stage.loading.time <= batch_.settings[cavity::sealed_at] * (1 + 1e-9),
              .added = batch_.formulas_in(stage.loading.formulas)[0],
              .amount = history[cavity::amount],
              .gravity = stage.loading.gravity,
              .per_mass = stage.inverse_dt > 0 ? stage.inertia.per_mass : 0,
              .inverse_dt = stage.inverse_dt};
    fill(
        fluid_, [&](std::size_t i) { return batch_.constants[i]; },
        [&](Index vertex) { return start.position[vertex]; },
        [&](Index vertex) { return stage.inertia.target[vertex]; });
    multiplier_ = is_filled_ && !fluid_.is_open ? history[cavity::multiplier] : fluid_.first_pressure;
    if (!(fluid_.volume_at(multiplier_) > 0)) {
      throw RunError(
          fmt::format("{}: cavity '{}' has no fluid left at t = {:g}; its added_volume must not take out all "
                      "that it holds",
                      batch_.origin, batch_.name, stage.loading.time));
    }
    // Until a solver has found the wall's compliance, it is safest to take the wall for slack.
    const double guess = (stage.is_solved_once ? 1 : 1e-3) * wall_modulus_ / fluid_.start_volume;
    penalty_ = history[cavity::penalty] > 0 ? history[cavity::penalty] : guess;
    rank_ones_.assign(fluid_.density * stage.inverse_dt > 0 ? 4 : 1, {});
    find_directions(start.position);
  }

  void evaluate(const Field& position, Field& gradient, EnergySums& sums) override {
    const VolumeMoments<double> moments = moments_at(position);
    const Pressure<double> pressure = pressure_of(moments);
    wall_.add_gradient(position, weighted(fluid_.field(pressure.value, pressure.slope)), gradient);
    const double excess = moments.volume - volume();
    const Vec3 lag = moments.first / volume() - fluid_.coasting;
    sums.total += excess * (rank_ones_[0].stiffness * excess / 2 - multiplier_) +
                  fluid_.density * (volume() * dot(fluid_.acceleration(moments.first, volume()), lag) / 2 -
                                    dot(fluid_.gravity, moments.first));
  }

  void add_hessian(const Field& position, Curvature curvature, BlockMatrix& hessian) override {
    const Pressure<double> pressure = pressure_of(moments_at(position));
    wall_.add_hessian(position, weighted(fluid_.field(pressure.value, pressure.slope)), curvature, hessian);
  }

  std::optional<double> update_lagged(const Field& position, Field& /*gradient*/) override {
    find_directions(position);
    return {};
  }

  std::span<const RankOne> rank_ones() const override { return rank_ones_; }
  std::span<const double> springs() const override { return springs_; }
  bool has_multipliers() const override { return true; }

  void update_multipliers(const Field& position) override {
    multiplier_ = next_multiplier(moments_at(position));
    if (const double compliance = rank_ones_[0].compliance; compliance > 0)
      penalty_ = penalty_gain / compliance;
    set_stiffness();
  }

  double cancelled(const EnergySums& /*sums*/) const override {
    return typical_pressure() * fluid_.start_volume;
  }

  void finish(const Field& position, State& end) const override {
    const VolumeMoments<double> moments = moments_at(position);
    const std::span history = batch_.history_in(end.history);
    history[cavity::is_filled] = 1;
    history[cavity::amount] = fluid_.amount_after(moments.volume);
    history[cavity::multiplier] = next_multiplier(moments);
    history[cavity::penalty] = penalty_;
  }

  void read_out(const Field& position, const EnergySums& /*sums*/, StepReport& report) const override {
    const VolumeMoments<double> moments = moments_at(position);
    batch_.outputs_in(report.outputs)[cavity::pressure_out] = pressure_of(moments).mean;
    batch_.outputs_in(report.outputs)[cavity::volume_out] = moments.volume;
  }

  // A liquid moves with its centroid. The wall's load includes what speeds that up, which is no work from
  // outside.
  void add_flows(const Field& position, const Field& velocity, Flows& flows) const override {
    if (rank_ones_.size() == 1) return;
    const Vec3 first = moments_at(position).first;
    const double growth = dot_product(rank_ones_[0].direction, velocity);
    Vec3 speed;
    for (int axis = 0; axis < 3; ++axis)
      speed[axis] =
          (dot_product(rank_ones_[axis + 1].direction, velocity) - growth * first[axis] / volume()) /
          volume();
    flows.kinetic += fluid_.density * volume() * squared_norm(speed) / 2;
    flows.power += fluid_.density * volume() * dot(fluid_.acceleration(first, volume()), speed);
  }

  void replay(const State& end) override {
    is_replayed_ = true;
    multiplier_ = batch_.history_in(end.history)[cavity::multiplier];
    penalty_ = adjoint_gain *
               std::max(batch_.history_in(end.history)[cavity::penalty], wall_modulus_ / fluid_.start_volume);
  }

  // The pressure is the multiplier that the solve found, and changes as the constraint asks.
  void linearise(TapedStep& step) override {
    const std::size_t amount = batch_.first_history + cavity::amount;
    Fluid<Taped> fluid{.is_gas = fluid_.is_gas,
                       .is_open = fluid_.is_open,
                       .added = step.formula(batch_, 0),
                       .amount = step.history(amount),
                       .gravity = step.gravity(),
                       .per_mass = fluid_.per_mass,
                       .inverse_dt = fluid_.inverse_dt};
    fill(
        fluid, [&](std::size_t i) { return step.parameter(batch_, i); },
        [&](Index vertex) { return step.start(vertex); }, [&](Index vertex) { return step.target(vertex); });
    const VolumeMoments<Taped> moments =
        moments_of([&](Index vertex) { return step.position(vertex); }, fluid.origin);
    const Taped volume = fluid.volume_at(multiplier_), excess = moments.volume - volume;
    const Pressure<Taped> pressure(fluid,
                                   fluid.is_open
                                       ? fluid.first_pressure
                                       : multiplier_ - rank_ones_[0].stiffness * (excess - excess.value),
                                   moments, volume);
    wall_.record(step, weighted(fluid.field(pressure.value, pressure.slope)));
    step.set_output(batch_, cavity::pressure_out, pressure.mean);
    step.set_output(batch_, cavity::volume_out, moments.volume);
    step.set_history(amount, fluid.amount_after(moments.volume));
  }

 private:
  double weight_of(std::size_t triangle) const { return batch_.settings[cavity::first_weight + triangle]; }

  // The pressure's field, times each triangle's weight.
  template <class Row>
  std::function<Row(std::size_t)> weighted(const Row& field) const {
    return [this, field](std::size_t triangle) {
      Row row = field;
      for (std::size_t i = 3; i < row.size() && weight_of(triangle) != 1; ++i)
        row[i] = weight_of(triangle) * row[i];
      return row;
    };
  }

  template <class S>
  VolumeMoments<S> moments_of(const auto& at, const Vector3<S>& origin) const {
    VolumeMoments<S> sum;
    for (std::size_t i = 0; i < wall_.size(); ++i) {
      const auto [volume, first] = CavityWall::moments(wall_.gather(i, at), origin);
      sum += {S(weight_of(i)) * volume, S(weight_of(i)) * first};
    }
    return sum;
  }
  VolumeMoments<double> moments_at(const Field& position) const {
    return moments_of([&](Index vertex) { return position[vertex]; }, fluid_.origin);
  }

  // All that follows from the constants and the start.
  template <class S>
  void fill(Fluid<S>& fluid, const auto& constant, const auto& start, const auto& target) const {
    fluid.first_pressure = constant(cavity::first_pressure);
    fluid.ambient = constant(cavity::ambient);
    fluid.density = constant(cavity::density);
    const Vector3<S> corner = start(batch_.vertices[0]);
    const VolumeMoments<S> moments = moments_of(start, corner);
    fluid.start_volume = moments.volume;
    fluid.origin = corner + moments.first / moments.volume;
    if (!is_filled_) fluid.amount = fluid.amount_in(moments.volume);
    if (fluid.is_gas || fluid.inverse_dt == 0) return;
    // The centroid is not linear in the wall. Its second difference along the wall's way to the target is the
    // acceleration that it has when the wall has none.
    const auto mirrored = [&](Index vertex) { return S(2) * start(vertex) - target(vertex); };
    const auto centroid = [&](const auto& at) {
      const VolumeMoments<S> moved = moments_of(at, fluid.origin);
      return moved.first / moved.volume;
    };
    const Vector3<S> ahead = centroid(target), behind = centroid(mirrored);
    fluid.coasting = ahead - S(fluid.inverse_dt * fluid.inverse_dt / fluid.per_mass) * (ahead + behind);
  }

  double volume() const { return fluid_.volume_at(multiplier_); }
  double typical_pressure() const {
    return std::abs(multiplier_) + fluid_.density * norm(fluid_.gravity) * batch_.settings[cavity::wall_size];
  }

  Pressure<double> pressure_of(const VolumeMoments<double>& moments) const {
    const double excess = is_replayed_ ? 0 : moments.volume - volume();
    return {fluid_, multiplier_ - rank_ones_[0].stiffness * excess, moments, volume()};
  }

  // A gas's absolute pressure stays positive, however far the wall has overshot.
  double next_multiplier(const VolumeMoments<double>& moments) const {
    const double least = fluid_.is_gas ? 0.1 * (multiplier_ + fluid_.ambient) - fluid_.ambient : -forever;
    return std::max(pressure_of(moments).value, least);
  }

  // The gradients of the volume and of its first moment.
  void find_directions(const Field& position) {
    for (RankOne& one : rank_ones_) one.direction.assign(position.size(), {});
    for (std::size_t face = 0; face < wall_.size(); ++face) {
      const Seeded<CavityWall, double> seeded(wall_.gather(face, position), {});
      const auto [volume, first] =
          CavityWall::moments(seeded.nodes, {fluid_.origin.x, fluid_.origin.y, fluid_.origin.z});
      for (int i = 0; i < int(rank_ones_.size()); ++i) {
        for (int k = 0; k < 9; ++k)
          rank_ones_[i].direction[batch_.element(face)[k / 3]][k % 3] +=
              weight_of(face) * (i == 0 ? volume : first[i - 1]).slopes[k];
      }
    }
    set_stiffness();
  }

  // The springs bound k u u^T by Cauchy and Schwarz's inequality.
  void set_stiffness() {
    const double penalty = std::max(penalty_, least_modulus * typical_pressure() / volume());
    const double compliance = fluid_.is_gas ? volume() / (multiplier_ + fluid_.ambient) : 0;
    for (RankOne& one : rank_ones_) one.stiffness = fluid_.density * fluid_.per_mass / volume();
    rank_ones_[0].stiffness = fluid_.is_open ? 0 : 1 / (1 / penalty + compliance);
    springs_.assign(rank_ones_[0].direction.size(), 0.0);
    for (const RankOne& one : rank_ones_) {
      double sum = 0;
      for (const Vec3& entry : one.direction) sum += norm(entry);
      for (std::size_t i = 0; i < springs_.size(); ++i)
        springs_[i] += one.stiffness * sum * norm(one.direction[i]);
    }
  }

  const Batch& batch_;
  Elements<CavityWall> wall_;
  double wall_modulus_;  // about the pressure that would double a taut wall
  Fluid<double> fluid_{};
  bool is_filled_ = false, is_replayed_ = false;
  double multiplier_ = 0, penalty_ = 0;
  std::vector<RankOne> rank_ones_;  // of the volume, and of a liquid's centroid along each axis
  std::vector<double> springs_;
};

}  // namespace

std::unique_ptr<Term> make_cavity_term(const Model& model, const Topology& topology, const Batch& batch) {
  return std::make_unique<CavityTerm>(model, topology, batch);
}

}  // namespace lissom
