#include "lissom/solve/hessian_ladder.hpp"

#include "lissom/base/archive.hpp"

namespace lissom {
namespace {

constexpr double most_entries = 5e8;  // 4 GB

}  // namespace

HessianLadder::HessianLadder(const Potential& potential, double tolerance)
    : potential_(potential),
      digits_(std::clamp(-std::log10(tolerance), 4.0, 10.0)),
      coarse_(potential, FactoredHessian::Space::coarse, 3 * digits_) {}

// Roughly in nanoseconds on one core; only the ratios matter.
HessianLadder::Costs HessianLadder::costs_of(const Potential& potential, double entries,
                                             double multiplications) {
  const auto tets = double(std::max(potential.model().tets.size(), potential.model().rest.size()));
  return {22 * tets + 0.4 * entries, 450 * tets + 3 * entries + 0.03 * multiplications};
}

HessianLadder::Rung::Rung(const Potential& potential, FactoredHessian::Space space, double iterations)
    : hessian(potential, space),
      costs(costs_of(potential, hessian.cholesky().entries(), hessian.cholesky().multiplications())),
      short_step(iterations) {}

void HessianLadder::begin_step() {
  // What a whole step takes on a new factor is no debt: another factor would not shorten it.
  if (rung().age++ == 1) rung().usual_step = std::max(rung().short_step, 1.2 * iterations_);
  iterations_ = 0;
  if (steps_on_full_ > 0 && --steps_on_full_ == 0) coarse_.factored = false;
}

bool HessianLadder::full_would_pay() {
  // Until the full factor is planned, which has its own cost, assume that of a thin or small mesh.
  const Costs full =
      full_ ? full_->costs : costs_of(potential_, 150.0 * potential_.model().vertex_count(), 0);
  // Changing contacts have the factor renewed in nearly every iteration.
  const double factorings = potential_.links().empty() ? 1.0 / 6 : 12;
  if (iterations_ * coarse_.costs.iteration > digits_ * full.iteration + factorings * full.factoring &&
      iterations_ > coarse_.short_step) {
    overspent_ += coarse_.costs.iteration;
  }
  if (overspent_ < full.factoring) return false;
  if (!full_) full_.emplace(potential_, FactoredHessian::Space::full, digits_);
  if (full_->costs.factoring > full.factoring) {
    overspent_ = 0;
    return false;
  }
  return full_->hessian.cholesky().entries() <= most_entries;
}

bool HessianLadder::prepare(const Field& position) {
  if (steps_on_full_ == 0 && full_would_pay()) {
    steps_on_full_ = next_stay_;
    next_stay_ = std::min(2 * next_stay_, 256);
    overspent_ = iterations_ = 0;
    full_->factored = false;
  }
  Rung& used = rung();
  if (++iterations_ > used.usual_step) used.debt += used.costs.iteration;
  if (used.factored && used.debt < used.costs.factoring) return false;
  used.factored = used.hessian.factor(position);
  used.debt = used.age = 0;
  return true;
}

void HessianLadder::keep(Archive& archive) {
  archive(iterations_, overspent_, steps_on_full_, next_stay_);
  if (archive.exchange(full_.has_value()) && !full_)
    full_.emplace(potential_, FactoredHessian::Space::full, digits_);
  archive.expect(steps_on_full_ >= 0 && (steps_on_full_ == 0 || full_) && next_stay_ > 0 &&
                 next_stay_ <= 256);
  const auto keep_rung = [&](Rung& one) {
    archive(one.usual_step, one.debt, one.factored, one.age);
    // The other rung is factored anew when its turn comes.
    one.hessian.keep(archive, one.factored && &one == &rung());
  };
  keep_rung(coarse_);
  if (full_) keep_rung(*full_);
}

}  // namespace lissom
