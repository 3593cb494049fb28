#include "lissom/solve/residual.hpp"

#include "lissom/solve/tuning.hpp"

namespace lissom {
namespace {

struct StepSums {
  double stiffness = 0, reach = 0;

  void operator+=(const StepSums& other) {
    stiffness += other.stiffness;
    reach = std::max(reach, other.reach);
  }
};

struct ForceSums {
  double unbalanced = 0, inertia = 0, reactions = 0;
  Vec3 net;

  void operator+=(const ForceSums& other) {
    unbalanced += other.unbalanced;
    inertia += other.inertia;
    reactions += other.reactions;
    net += other.net;
  }
  double scale() const { return std::max(inertia, tuning::cancelling * reactions); }
};

std::vector<ForceSums> sum_forces(const Potential& potential, const Iterate& iterate) {
  const InertiaTerm& inertia = potential.inertia;
  return potential.topology().sum_by_part<ForceSums>([&](Index vertex, ForceSums& sum) {
    const Vec3 unbalanced = times(inertia.free[vertex], iterate.gradient[vertex]);
    const double reaction = squared_norm(iterate.gradient[vertex] - unbalanced);
    sum += {norm(unbalanced),
            inertia.stiffness[vertex] * norm(iterate.position[vertex] - inertia.target[vertex]),
            reaction == 0 ? 0 : std::sqrt(reaction), unbalanced};
  });
}

}  // namespace

ResidualMeter::ResidualMeter(const Potential& potential, double tolerance)
    : potential_(potential), tolerance_(tolerance), parts_(potential.topology().parts.size()) {}

void ResidualMeter::begin_step() {
  const InertiaTerm& inertia = potential_.inertia;
  const Topology& topology = potential_.topology();
  std::vector<double> stiffness(parts_.size());
  std::vector<std::span<const double>> springs;
  for (const auto& term : potential_.terms()) {
    term->add_stiffness(stiffness);
    if (!term->springs().empty()) springs.push_back(term->springs());
  }
  const std::vector<StepSums> sums = topology.sum_by_part<StepSums>([&](Index vertex, StepSums& sum) {
    sum += {inertia.stiffness[vertex], largest_magnitude(inertia.target[vertex])};
    for (const std::span<const double> some : springs) sum.stiffness += some[vertex];
  });
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    parts_[i].rounding =
        std::numeric_limits<double>::epsilon() * sums[i].reach * (stiffness[i] + sums[i].stiffness);
  }
  take_loads(potential_.start(), parts_);
  trusts_floor_ = true;
}

void ResidualMeter::take_loads(const Field& position, std::vector<Part>& parts) const {
  Field loads;
  if (potential_.has_loads()) potential_.load_forces(position, loads);
  const std::vector<double> sums = potential_.topology().sum_by_part<double>([&](Index vertex, double& sum) {
    sum += norm(potential_.inertia.force[vertex]) + (loads.empty() ? 0 : norm(loads[vertex]));
  });
  for (std::size_t i = 0; i < parts.size(); ++i) parts[i].loads = sums[i];
}

std::vector<ResidualMeter::Part> ResidualMeter::parts_at(const Iterate& iterate) const {
  std::vector<Part> parts = parts_;
  // At the start, a constraint's penalty can be far above the force that it ends with.
  if (potential_.any_term(&Term::has_multipliers)) take_loads(iterate.position, parts);
  for (const Constraint& constraint : potential_.constraints()) {
    if (constraint.is_open_at({})) continue;
    const Response response = constraint.linearised_at({});
    for (int i = 0; i < constraint.count; ++i) {
      Part& part = parts[potential_.topology().part_of[constraint.vertices[i]]];
      const double reach = largest_magnitude(iterate.position[constraint.vertices[i]]);
      part.contacts += std::abs(constraint.weights[i]) * norm(response.gradient);
      part.rounding += std::numeric_limits<double>::epsilon() * reach * std::abs(constraint.weights[i]) *
                       trace(response.hessian);
    }
    if (constraint.rows == nullptr) continue;
    const Index first = constraint.rows->ends[0].vertex;
    Part& part = parts[potential_.topology().part_of[first]];
    // The forces of a mechanism's links are much alike, and must not add up to a laxer scale.
    part.contacts = std::max(part.contacts, norm(response.gradient));
    for (const auto& [vertex, slopes] : constraint.rows->ends) {
      part.rounding += std::numeric_limits<double>::epsilon() * largest_magnitude(iterate.position[vertex]) *
                       contract(slopes, response.hessian * slopes) / 3;
    }
  }
  return parts;
}

Residual ResidualMeter::measure(const Iterate& iterate) const {
  const std::vector<ForceSums> sums = sum_forces(potential_, iterate);
  const std::vector<Part> parts = parts_at(iterate);
  Residual worst{.rounding = trusts_floor_};
  for (Index i = 0; i < Index(parts_.size()); ++i) {
    const ForceSums& sum = sums[i];
    const Part& part = parts[i];
    const double scale = std::max({part.loads, part.contacts, sum.scale()});
    const double unbalanced = std::max(norm(sum.net), tuning::cancelling * sum.unbalanced);
    double value = unbalanced / std::max(scale, part.rounding / tolerance_);
    if (!std::isfinite(sum.unbalanced + sum.reactions + sum.inertia))
      value = std::numeric_limits<double>::infinity();
    const double miss = potential_.is_eased() ? potential_.easing()->miss_of(i) : 0;
    value = std::max(value, miss);
    if (value > worst.value) worst.value = value, worst.part = i;
    worst.rounding = worst.rounding && sum.unbalanced <= part.rounding && miss <= tolerance_;
    worst.needs_floor = worst.needs_floor || unbalanced > fine_tolerance() * scale;
  }
  if (potential_.filter() != nullptr && potential_.filter()->is_unsettled()) {
    worst.value = std::max(worst.value, 2 * tolerance_);
    worst.rounding = false;
  }
  return worst;
}

double ResidualMeter::fine_tolerance() const { return std::max(tolerance_, tuning::finest_refinement); }

Residual ResidualMeter::measure_finely(const Iterate& iterate) const {
  const InertiaTerm& inertia = potential_.inertia;
  const Topology& topology = potential_.topology();
  const std::vector<ForceSums> sums = sum_forces(potential_, iterate);
  const std::vector<Part> parts = parts_at(iterate);
  Field loads;
  potential_.load_forces(iterate.position, loads);
  Residual worst;
  for (Index i = 0; i < Index(parts.size()); ++i) {
    // What the material bears is the loads less the inertia, which is nothing in free fall.
    double borne = 0, stiffness = 0, unbalanced = 0;
    Bounds bounds;
    for (const Index vertex : topology.parts[i]) {
      const Vec3& place = iterate.position[vertex];
      borne += norm(inertia.force[vertex] + loads[vertex] -
                    inertia.stiffness[vertex] * (place - inertia.target[vertex]));
      stiffness += inertia.stiffness[vertex];
      // Nobody reads the forces that keep a rigid in shape.
      if (topology.rigid_of[vertex] < 0)
        unbalanced += norm(times(inertia.free[vertex], iterate.gradient[vertex]));
      bounds.include(place);
    }
    const double reach = std::max(norm(bounds.min), norm(bounds.max));
    const bool is_held = potential_.free_axes()[i] != Vec3{1, 1, 1};
    const double noise = std::numeric_limits<double>::epsilon() * reach * stiffness;
    const bool is_loaded =
        std::max(borne - 2 * noise, parts[i].contacts) > tuning::faintest_load * parts[i].rounding;
    if (!is_loaded && !is_held) continue;
    const double floor =
        is_loaded ? 0 : parts[i].rounding * tuning::near_origin * norm(bounds.size()) / reach;
    const double value =
        std::max(norm(sums[i].net), tuning::cancelling * unbalanced) /
        std::max({parts[i].loads, parts[i].contacts, sums[i].scale(), floor / fine_tolerance()});
    if (value > worst.value) worst.value = value, worst.part = i;
  }
  return worst;
}

}  // namespace lissom
