#include "lissom/solve/linear_response.hpp"

#include "lissom/math/field_algebra.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom {
namespace {

struct LargestEntry {
  double value = 0;

  void operator+=(const LargestEntry& other) { value = std::max(value, other.value); }
};

void add_shares(const Constraint& constraint, const Vec3& force, Field& sum) {
  constraint.for_shares(force, [&](Index vertex, const Vec3& share) { sum[vertex] += share; });
}

}  // namespace

LinearResponse::LinearResponse(Potential& potential, const Iterate& iterate)
    : potential_(potential), iterate_(iterate) {
  const Topology& topology = potential.topology();
  if (potential.inverse_dt() == 0) free_.emplace(potential, iterate);
  for (Index part = 0; part < topology.parts.size(); ++part) {
    const Index vertex = topology.parts[part][0];
    const double spacing = topology.spacing_at(potential.model(), vertex);
    const double rounding =
        std::numeric_limits<double>::epsilon() * (norm(iterate.position[vertex]) + spacing);
    // A central difference over a errs by rounding / a + (a / spacing)^2.
    reaches_.push_back(std::cbrt(rounding * spacing * spacing));
  }
}

// The factor that takes a move to the length of a difference. Infinite for no move.
double LinearResponse::scale_for(const Field& move) const {
  const auto largest = potential_.topology().sum_by_part<LargestEntry>(
      [&](Index vertex, LargestEntry& sum) { sum += {largest_magnitude(move[vertex])}; });
  double most = 0;
  for (std::size_t part = 0; part < largest.size(); ++part)
    most = std::max(most, largest[part].value / reaches_[part]);
  return 1 / most;
}

// Sweeps under dead loads that cancel the iterate's own gradient, and add the magnified load.
void LinearResponse::smooth(const Field& load, double scale, Field& move) {
  Field swept(move.size()), forces(move.size());
  parallel_for(move.size(), light_grain, [&](std::size_t i) {
    swept[i] = iterate_.position[i] + scale * move[i];
    forces[i] = potential_.inertia.force[i] + iterate_.gradient[i] + scale * load[i];
  });
  const auto exchange_forces = [&] {
    potential_.inertia.force.swap(forces);
    potential_.sweep().set_forces(potential_.inertia.force);
  };
  exchange_forces();
  potential_.relax(potential_.sweep(), swept, tuning::sweeps);
  exchange_forces();
  parallel_for(move.size(), light_grain, [&](std::size_t i) {
    if (potential_.topology().block_of(potential_.model(), Index(i)) < 0)
      move[i] = 1 / scale * (swept[i] - iterate_.position[i]);
  });
}

std::optional<Field> LinearResponse::estimate(FactoredHessian& hessian, Field load) {
  if (free_) free_->project_force(load);
  potential_.dofs().restrict(load);
  Field move;
  if (!hessian.solve(load, move)) return std::nullopt;
  potential_.dofs().prolong_move(move);
  if (free_) free_->project_move(move);
  if (!hessian.is_coarse()) return move;
  if (const double scale = scale_for(move); std::isfinite(scale)) smooth(load, scale, move);
  if (free_) free_->project_move(move);
  return move;
}

// Without the constraints, which are not linear so far.
Iterate LinearResponse::displaced(const Field& move, double scale) {
  Iterate other{iterate_.position};
  add_scaled(scale, move, other.position);
  potential_.evaluate_unfiltered(other);
  for (const Constraint& tie : potential_.ties())
    add_shares(tie, -tie.respond<false>(tie.offset_at(other.position)).gradient, other.gradient);
  return other;
}

LinearResponse::Change LinearResponse::change_along(const Field& move) {
  const double scale = scale_for(move);
  Iterate ahead = displaced(move, scale);
  Change change{std::move(ahead.position), std::move(ahead.gradient), std::move(ahead.attached)};
  const Iterate behind = displaced(move, -scale);
  const auto difference = [half = 0.5 / scale](Field& first, const Field& second) {
    parallel_for(first.size(), light_grain, [&](std::size_t i) { first[i] = half * (first[i] - second[i]); });
  };
  difference(change.move, behind.position);
  difference(change.gradient, behind.gradient);
  difference(change.attached, behind.attached);
  for (const Constraint& constraint : potential_.constraints())
    add_shares(constraint, constraint.respond({}).hessian * constraint.change_by(change.move),
               change.gradient);
  potential_.dofs().restrict(change.gradient);
  change.curvature = dot_product(change.move, change.gradient);
  return change;
}

const LinearResponse::Change& LinearResponse::conjugate_change(const Field& move) {
  Change change = change_along(move);
  for (const Change& last : changes_) {
    const double amount = -dot_product(change.move, last.gradient) / last.curvature;
    add_scaled(amount, last.move, change.move);
    add_scaled(amount, last.gradient, change.gradient);
    add_scaled(amount, last.attached, change.attached);
  }
  change.curvature = dot_product(change.move, change.gradient);
  if (changes_.size() == tuning::kept_directions) changes_.pop_front();
  return changes_.emplace_back(std::move(change));
}

}  // namespace lissom
