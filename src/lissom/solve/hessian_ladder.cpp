#include "lissom/solve/hessian_ladder.hpp"

namespace lissom {
namespace {

constexpr double most_entries = 5e8;  // 4 GB

}  // namespace

HessianLadder::HessianLadder(const Potential& potential, double tolerance)
    : potential_(potential),
      digits_(std::clamp(-std::log10(tolerance), 4.0, 10.0)),
      coarse_(make_rung(FactoredHessian::Space::coarse, 3)) {}

// Roughly in nanoseconds on one core; only the ratios matter.
HessianLadder::Costs HessianLadder::costs_of(double entries, double multiplications) const {
  const auto tets = double(potential_.model().tets.size());
  return {22 * tets + 0.4 * entries, 450 * tets + 3 * entries + 0.03 * multiplications};
}

HessianLadder::Rung HessianLadder::make_rung(FactoredHessian::Space space,
                                             double iterations_per_digit) const {
  FactoredHessian hessian(potential_, space);
  const Costs costs = costs_of(hessian.cholesky().entries(), hessian.cholesky().multiplications());
  return {std::move(hessian), costs, iterations_per_digit * digits_};
}

void HessianLadder::begin_step() {
  // What a whole step takes on a new factor is no debt: another factor would not shorten it.
  if (rung().age++ == 1) rung().usual_step = std::max(rung().short_step, 1.2 * iterations_);
  iterations_ = 0;
  if (steps_on_full_ > 0 && --steps_on_full_ == 0) coarse_.factored = false;
}

bool HessianLadder::full_would_pay() {
  // Until the full factor is planned, which has its own cost, assume that of a thin or small mesh.
  const Costs full = full_ ? full_->costs : costs_of(150.0 * potential_.model().vertex_count(), 0);
  constexpr double steps_per_factoring = 6;
  if (iterations_ * coarse_.costs.iteration >
          digits_ * full.iteration + full.factoring / steps_per_factoring &&
      iterations_ > coarse_.short_step) {
    overspent_ += coarse_.costs.iteration;
  }
  if (overspent_ < full.factoring) return false;
  if (!full_) full_.emplace(make_rung(FactoredHessian::Space::full, 1));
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

}  // namespace lissom
