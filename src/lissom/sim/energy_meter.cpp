#include "lissom/sim/energy_meter.hpp"

#include "lissom/energy/tet_element.hpp"
#include "lissom/geometry/diameter.hpp"
#include "lissom/math/field_algebra.hpp"
#include "lissom/sim/outputs.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom {
namespace {

constexpr double eased_error = 1e-3;  // of the stored energy, while multipliers bear the pressure

// Of the colliders, against the loads on them and on their bonds.
double collider_power(const Model& model, const Forces& forces, double time, double span) {
  const OutputLayout layout(model);
  const auto against = [&](Index collider, std::size_t output) {
    if (!model.contact.colliders[collider].motion) return 0.0;
    const Twist twist = model.contact.colliders[collider].motion->twist_at(time, span);
    const auto& load = row_at<Wrench>(forces.outputs, output);
    return -dot(load.force, twist.velocity) - dot(load.torque, twist.spin);
  };
  double power = 0;
  for (Index i = 0; i < Index(model.contact.colliders.size()); ++i) power += against(i, layout.collider(i));
  for (const Batch& batch : model.batches) {
    if (batch.collider) power += against(*batch.collider, batch.first_output);
  }
  return power;
}

}  // namespace

EnergyBalance::EnergyBalance(const Course& course, std::span<const Integrator> stages,
                             std::span<const EnergyReading> readings) {
  double unbalanced = 0, length = 0;
  const auto supply = [&](const Powers& powers, double duration) {
    account.work += duration * (powers.steady + powers.varying);
    account.friction += duration * powers.friction;
    unbalanced += duration * powers.unbalanced;
  };
  if (stages[0].lead > 0) supply(course.powers, stages[0].duration);
  for (std::size_t i = 0; i < stages.size(); ++i) {
    const Powers& powers = readings[i].powers;
    const double span = stages[i].span;
    supply(powers, stages[i].duration);
    account += {0, span * powers.damping, 0, span * powers.damage};
    length += span;
  }
  const EnergyReading& end = readings.back();
  account.time_step = course.energy - end.kinetic - end.stored + account.work + unbalanced - account.damping -
                      account.friction - account.damage;
  uncertainty = course.vagueness + end.vagueness;
  for (const auto power : {&Powers::varying, &Powers::damping, &Powers::friction, &Powers::damage}) {
    const auto [least, most] =
        std::minmax({course.powers.*power, readings[0].powers.*power, end.powers.*power});
    // A dissipation is summed over each stage, which is about half as long.
    uncertainty += (power == &Powers::varying ? 0.5 : 0.3) * length * (most - least);
  }
}

EnergyMeter::EnergyMeter(const Potential& potential) : potential_(potential), model_(potential.model()) {
  std::array<double, 10> ones{};
  ones.fill(1);
  const std::array excess = mass_excess_product<double>(ones);
  for (Index tet = 0; tet < Index(model_.tet_middles.size()); ++tet) {
    if (!model_.is_quadratic(tet)) continue;
    weight_excess_.resize(model_.rest.size());
    const std::array nodes = model_.quadratic_nodes(tet);
    for (int i = 0; i < 10; ++i) weight_excess_[nodes[i]] += model_.tet_masses[tet] * excess[i];
  }
  for (const Body& body : model_.bodies) sizes_.push_back(diameter_of(model_.rest_of(body)));
  for (Index vertex = 0; vertex < model_.vertex_count(); ++vertex) {
    if (model_.mass[vertex] == 0) continue;
    const double size = sizes_[model_.body_index_of(vertex)];
    mass_by_size_ += model_.mass[vertex] * size;
    mass_by_squared_size_ += model_.mass[vertex] * size * size;
  }
}

double EnergyMeter::kinetic_energy(const Field& velocity, std::span<const double> load_masses) const {
  const bool is_bare = model_.point_loads.empty() && model_.carriers.empty();
  std::vector<double> mass = is_bare ? std::vector<double>() : model_.mass;
  for (std::size_t i = 0; i < model_.point_loads.size(); ++i) {
    const PointLoad& load = model_.point_loads[i];
    for (std::size_t k = 0; k < load.vertices.size(); ++k)
      mass[load.vertices[k]] += load_masses[i] * load.shares[k];
  }
  for (const Carrier& carrier : model_.carriers) carrier.gather(mass);
  const double excess = parallel_total(model_.tet_middles.size(), [&](std::size_t index) {
    const auto tet = Index(index);
    if (!model_.is_quadratic(tet)) return 0.0;
    const std::array own = gathered(velocity, model_.quadratic_nodes(tet)),
                     product = mass_excess_product<double>(own);
    double sum = 0;
    for (int i = 0; i < 10; ++i) sum += dot(own[i], product[i]);
    return model_.tet_masses[tet] * sum;
  });
  return (excess + parallel_total(velocity.size(),
                                  [&](std::size_t i) {
                                    return (is_bare ? model_.mass : mass)[i] * squared_norm(velocity[i]);
                                  })) /
         2;
}

// Of the lumped masses, on the axes that are free. A rigid's are those of its centre.
double EnergyMeter::lumped_energy(const std::function<Vec3(std::size_t)>& velocity_at) const {
  const InertiaTerm& inertia = potential_.inertia;
  Field rigid_axes;
  for (const Rigid& rigid : model_.rigids)
    rigid_axes.push_back(potential_.dofs().mobility_of(rigid.center(), inertia.free));
  const std::vector<Index>& rigid_of = potential_.topology().rigid_of;
  return parallel_total(inertia.free.size(),
                        [&](std::size_t i) {
                          const Vec3 velocity = velocity_at(i);
                          return inertia.stiffness[i] *
                                 dot(rigid_of[i] < 0 ? inertia.free[i] : rigid_axes[rigid_of[i]],
                                     times(velocity, velocity));
                        }) /
         (2 * inertia.per_mass);
}

EnergyReading EnergyMeter::read(const Loading& loading, const Iterate& iterate, const Field& velocity,
                                const Forces& forces, bool loads_vary) const {
  const InertiaTerm& inertia = potential_.inertia;
  Flows flows;
  for (const auto& term : potential_.terms()) {
    if (!term->is_idle) term->add_flows(iterate.position, velocity, flows);
  }
  if (potential_.has_loads()) {
    Field loads;
    potential_.load_forces(iterate.position, loads);
    flows.power += dot_product(loads, velocity);
  }
  // Of the dead loads, the fixtures and the unbalanced forces.
  const Vec3 sums = parallel_total(velocity.size(), [&](std::size_t i) {
    const Vec3 weight = weight_excess_.empty() ? Vec3() : weight_excess_[i] * loading.gravity;
    const Vec3 unbalanced = times(inertia.free[i], iterate.gradient[i]);
    return Vec3{dot(inertia.force[i] + weight, velocity[i]),
                dot(iterate.gradient[i] - unbalanced, velocity[i]), dot(unbalanced, velocity[i])};
  });
  const double rate = potential_.inverse_dt();
  const double stored = iterate.energy.elastic + flows.stored;
  const double varying = sums.y + flows.power + collider_power(model_, forces, loading.time, 1 / rate);
  return {.kinetic = kinetic_energy(velocity, loading.masses) + flows.kinetic,
          .stored = stored,
          .vagueness = flows.vagueness + potential_.rounding_of(iterate) +
                       (potential_.is_eased() ? eased_error * stored : 0) +
                       (loads_vary ? std::abs(sums.x) / rate : 0),
          .free_kinetic = lumped_energy([&](std::size_t i) { return velocity[i]; }) + flows.kinetic,
          .powers = {sums.x, varying, sums.z, rate * (2 * iterate.energy.viscous + flows.damping),
                     rate * flows.friction, rate * flows.damage}};
}

// Implicit Euler takes the energy of the change in velocity. The second-order schemes take (omega h)^4 x
// (17 - 12 sqrt 2) / 4 of a vibration's energy, and its jerk is omega^2 times its velocity.
double EnergyMeter::foreseen_loss(const State& state, std::span<const Integrator> stages, double h) const {
  const std::vector<Field>& last = state.accelerations;
  if (stages.size() == 1) return lumped_energy([&](std::size_t i) { return h * last[0][i]; });
  const auto over_stage = [&](std::size_t back) {
    const double scale = h * h / stages[1 - back].span;
    return 0.00736 *
           lumped_energy([&](std::size_t i) { return scale * (last[back][i] - last[back + 1][i]); });
  };
  return stages[0].lead > 0 ? (over_stage(0) + over_stage(1)) / 2 : over_stage(0);
}

double EnergyMeter::negligible(const Loading& loading, double stored, double dt) const {
  const double gravity = norm(loading.gravity);
  double lift = gravity * mass_by_size_;  // the work of moving each load by its body's size
  for (std::size_t i = 0; i < model_.point_loads.size(); ++i) {
    lift += (gravity * loading.masses[i] + norm(loading.forces[i])) *
            sizes_[model_.body_index_of(model_.point_loads[i].vertices[0])];
  }
  return tuning::negligible_lift * lift + tuning::negligible_strain_energy * stored +
         mass_by_squared_size_ / 2 * std::pow(tuning::negligible_move / dt, 2);
}

}  // namespace lissom
