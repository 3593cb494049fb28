#include "lissom/solve/refactoring_policy.hpp"

#include "lissom/base/archive.hpp"

namespace lissom {

RefactoringPolicy::RefactoringPolicy(const Potential& potential, double tolerance)
    : potential_(potential),
      digits_(std::clamp(-std::log10(tolerance), 4.0, 10.0)),
      coarse_(potential, HostHessian::Space::coarse, tuning::coarse_iterations_a_digit * digits_) {
  const Model& model = potential.model();
  for (Index tet = 0; tet < Index(model.tet_middles.size()); ++tet) {
    const Material& material = model.material_of(tet);
    if (model.is_quadratic(tet)) largest_lam_ = std::max(largest_lam_, material.lam / material.mu);
  }
}

RefactoringPolicy::Costs RefactoringPolicy::costs_of(const Potential& potential, double entries,
                                                     double multiplications) {
  const Model& model = potential.model();
  const double tets = double(std::max(model.tets.size(), model.rest.size())) +
                      tuning::edge_node_cost * double(model.edge_nodes.size());
  const auto of = [&](const tuning::Cost& cost) {
    return cost.element * tets + cost.entry * entries + cost.multiplication * multiplications;
  };
  return {of(tuning::iteration_cost), of(tuning::factoring_cost)};
}

RefactoringPolicy::Level::Level(const Potential& potential, HostHessian::Space space, double iterations)
    : hessian(potential, space),
      costs(costs_of(potential, hessian.cholesky().entries(), hessian.cholesky().multiplications())),
      short_step(iterations) {
  if (hessian.cholesky().entries() > tuning::cached_entries) hessian.solve_roughly();
}

void RefactoringPolicy::begin_step(bool is_eased) {
  is_eased_ = is_eased;
  // What a whole step takes on a new factor is no excess: another factor would not shorten it.
  if (level().age++ == 1)
    level().usual_step = std::max(level().short_step, tuning::usual_margin * iterations_);
  iterations_ = 0;
  if (steps_on_full_ == 1 && foresees_full(full_->costs)) return;
  if (steps_on_full_ > 0 && --steps_on_full_ == 0) coarse_.factored = false;
}

double RefactoringPolicy::step_cost(const Costs& full) const {
  // Changing contacts have the factor renewed in nearly every iteration.
  const double factorings =
      potential_.constraints().empty() ? tuning::free_factorings : tuning::contact_factorings;
  return digits_ * full.iteration + factorings * full.factoring;
}

// What is sure to be overspent need not be.
bool RefactoringPolicy::foresees_full(const Costs& full) const {
  const double lam = is_eased_ ? eased_lam(largest_lam_) : largest_lam_;
  const double iterations =
      lam > tuning::easy_lam ? coarse_.short_step * std::sqrt(lam / tuning::easy_lam) : 0;
  return next_stay_ * (iterations * coarse_.costs.iteration - step_cost(full)) > full.factoring;
}

bool RefactoringPolicy::full_would_pay() {
  // Until the full factor is planned, which has its own cost, assume that of a thin or small mesh.
  const Costs full =
      full_ ? full_->costs
            : costs_of(potential_, tuning::guessed_entries * potential_.model().vertex_count(), 0);
  if (iterations_ * coarse_.costs.iteration > step_cost(full) && iterations_ > coarse_.short_step)
    overspent_ += coarse_.costs.iteration;
  if (iterations_ < 2 && foresees_full(full)) overspent_ = std::max(overspent_, full.factoring);
  if (overspent_ < full.factoring) return false;
  if (!full_) full_.emplace(potential_, HostHessian::Space::full, digits_);
  if (full_->costs.factoring > full.factoring) {
    overspent_ = 0;
    return false;
  }
  return full_->hessian.cholesky().entries() <= tuning::most_entries;
}

void RefactoringPolicy::choose_level() {
  if (steps_on_full_ == 0 && full_would_pay()) {
    steps_on_full_ = next_stay_;
    next_stay_ = std::min(2 * next_stay_, tuning::longest_stay);
    overspent_ = iterations_ = 0;
    full_->factored = false;
  }
}

bool RefactoringPolicy::prepare(const Field& position) {
  Level& used = level();
  const double blame = potential_.constraints().empty() ? 1 : tuning::contact_excess;
  if (++iterations_ > used.usual_step) used.excess += blame * used.costs.iteration;
  if (used.factored && used.excess < used.costs.factoring) return false;
  used.factored = used.hessian.factor(position);
  used.excess = used.age = 0;
  return true;
}

void RefactoringPolicy::serialise(Archive& archive) {
  archive(iterations_, overspent_, steps_on_full_, next_stay_);
  if (archive.exchange(full_.has_value()) && !full_)
    full_.emplace(potential_, HostHessian::Space::full, digits_);
  archive.expect(steps_on_full_ >= 0 && (steps_on_full_ == 0 || full_) && next_stay_ > 0 &&
                 next_stay_ <= tuning::longest_stay);
  const auto serialise_level = [&](Level& one) {
    archive(one.usual_step, one.excess, one.factored, one.age);
    // The other level is factored anew when its turn comes.
    one.hessian.serialise(archive, one.factored && &one == &level());
  };
  serialise_level(coarse_);
  if (full_) serialise_level(*full_);
}

}  // namespace lissom
