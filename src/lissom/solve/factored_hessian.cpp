#include "lissom/solve/factored_hessian.hpp"

#include "lissom/solve/constrained_step.hpp"
#include "lissom/solve/device_hessian.hpp"
#include "lissom/solve/host_hessian.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom {
namespace {

// An exact Hessian that fails with a small shift is indefinite.
double largest_shift(Curvature curvature) { return curvature == Curvature::exact ? tuning::shifts[0] : 1; }

}  // namespace

std::unique_ptr<FactoredHessian> make_whole_hessian(const Potential& potential, MembraneTangent* tangent) {
  if (potential.accelerator() != nullptr) return std::make_unique<DeviceHessian>(potential, tangent);
  return std::make_unique<HostHessian>(potential, HostHessian::Space::full, tangent);
}

void FactoredHessian::linearise_constraints() {
  const std::span<const Constraint> constraints = potential_.constraints();
  responses_.resize(constraints.size());
  parallel_for(constraints.size(), 512, [&](std::size_t i) {
    responses_[i] = constraints[i].linearised_at(constraints[i].lead * constraints[i].normal);
  });
  woodbury_.reset(potential_.rank_ones(), [&](Field force, Field& of_nodes) {
    potential_.dofs().restrict(force);
    gather(force, of_nodes);
  });
}

bool FactoredHessian::factor(const Field& position, Curvature first_try, double lm_damping) {
  const Profile::Scope timed(potential_.profile, Profile::Part::linear);
  curvature_ = first_try;
  load(position, lm_damping);
  return factor_->factor(map_, responses_, largest_shift(curvature_)) ||
         (first_try == Curvature::exact && factor(position, Curvature::positive, lm_damping));
}

bool FactoredHessian::linearise(const Field& position) {
  if (!update(position)) return false;
  return factor_->refresh(map_, responses_, largest_shift(curvature_)) ||
         factor(position, Curvature::positive);
}

bool FactoredHessian::solve(const Field& load, Field& move) {
  gather(load, step_);
  if (!woodbury_.solve(*factor_, step_)) return false;
  spread(nullptr, 1, move);
  return true;
}

bool FactoredHessian::find_step(int rounds, bool is_fresh) {
  const double shift = largest_shift(curvature_);
  if (potential_.constraints().empty()) {
    step_.swap(gradient_);
    if (!(is_fresh || factor_->refresh(map_, responses_, shift)) || !woodbury_.solve(*factor_, step_))
      return false;
    parallel_for(step_.size(), light_grain, [&](std::size_t node) { step_[node] = Vec3() - step_[node]; });
    pressings_.clear();
    best_fraction_ = 1;
    return true;
  }
  std::optional<ConstrainedStep> found = ConstrainedStep::find(
      {potential_.constraints(), map_, responses_, *factor_, woodbury_, gradient_, shift,
       potential_.model().contact.is_exact() || potential_.has_joints(), is_fresh},
      rounds);
  if (!found) return false;
  step_ = std::move(found->step);
  pressings_ = std::move(found->pressings);
  best_fraction_ = found->best_fraction;
  return true;
}

bool FactoredHessian::find_direction(const Iterate& iterate, int rounds, double lm_damping,
                                     bool is_just_factored) {
  const Profile::Scope timed(potential_.profile, Profile::Part::linear);
  if (!is_just_factored && !update(iterate.position)) return false;
  gather(iterate.gradient, gradient_);
  const bool is_reloaded = lm_damping != lm_damping_;
  if (is_reloaded) load_lm_damping(lm_damping);
  if ((is_reloaded && !factor_->factor(map_, responses_, largest_shift(curvature_))) ||
      !find_step(rounds, is_just_factored || is_reloaded)) {
    return curvature_ == Curvature::exact && factor(iterate.position, Curvature::positive, lm_damping) &&
           find_direction(iterate, rounds, lm_damping, true);
  }
  if (best_fraction_ > 0) return true;
  // The rounds went astray. Newton's own step always leads downhill.
  map_constraints();
  return find_step(0, false);
}

void FactoredHessian::announce(double fraction) const {
  if (potential_.filter() != nullptr) potential_.filter()->expect_forces(pressings_, fraction);
}

void FactoredHessian::move(const Field& from, double size, Field& to) const {
  spread(&from, size, to);
  potential_.retract(from, to);
}

}  // namespace lissom
