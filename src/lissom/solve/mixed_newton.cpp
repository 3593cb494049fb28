#include "lissom/solve/mixed_newton.hpp"

#include "lissom/base/archive.hpp"

namespace lissom {
namespace {

constexpr int newton_link_rounds = 3, most_cuts = 6, newton_ballasted_from = 5;
constexpr double far_back = 0.7;      // a share of a move, of which the guard leaves less
constexpr double largest_turn = 0.7;  // of a triangle in one move, in radians

}  // namespace

void Backoff::keep(Archive& archive) {
  archive(left_, next_);
  archive.expect(next_ > 0 && next_ <= longest_);
}

MixedNewton::MixedNewton(Potential& potential, const ResidualMeter& meter)
    : potential_(potential),
      meter_(meter),
      tangent_(potential.model()),
      hessian_(potential, FactoredHessian::Space::full, &tangent_) {}

double MixedNewton::linearised_rise(const Iterate& iterate, double share) const {
  if (!std::isfinite(other_.energy.total)) return forever;
  const MembraneTangent::Rise excess = tangent_.excess(iterate.position, other_.position, share);
  const double rise = other_.energy.total - iterate.energy.total + excess.of_energies;
  if (std::abs(rise) > potential_.rounding_of(other_) + potential_.rounding_of(iterate)) return rise;
  return trapezoid_rise(iterate, other_) + excess.of_slopes;
}

MixedNewton::Move MixedNewton::improve(Iterate& iterate) {
  other_.position = iterate.position;
  other_.gradient = iterate.gradient;
  tangent_.correct(other_.gradient);
  potential_.embedding().fold(other_.gradient);
  if (!hessian_.aim(other_, newton_link_rounds, ballast_.weight())) return {};
  if (hessian_.best_share() < 0.1 && !hessian_.aim(other_, 1, ballast_.weight())) return {};
  hessian_.move(iterate.position, 1, other_.position);
  Move move{.turn = tangent_.predict(iterate.position, other_.position)};
  if (!std::isfinite(move.turn)) return {};
  move.share = std::min(hessian_.best_share(), largest_turn / move.turn);
  Restraint restraint = Restraint::points;
  for (int cut = 0;; ++cut) {
    if (move.share < 1 || cut > 0) hessian_.move(iterate.position, move.share, other_.position);
    const double safe = potential_.guard(iterate.position, other_.position, restraint);
    if (restraint == Restraint::all) move.share *= safe;
    move.safe = safe;
    // Holding some points far back tears at the film, which the linearised laws would not notice.
    if (restraint == Restraint::points && safe < far_back) {
      restraint = Restraint::all;
      continue;
    }
    potential_.evaluate(other_);
    const double rise = linearised_rise(iterate, move.share);
    // Even a move that no cut makes fall changes the stresses, and with them the next one.
    if (rise <= 0 || (cut == most_cuts && std::isfinite(rise))) break;
    if (cut == most_cuts) return {};
    if (safe < 1 && restraint == Restraint::points) {
      restraint = Restraint::all;
    } else {
      move.share /= 2;
    }
  }
  tangent_.advance(iterate.position, other_.position, move.share);
  std::swap(iterate, other_);
  potential_.follow(iterate);
  return move;
}

// The residual leaps up and down, so it is its best that counts.
bool MixedNewton::is_hopeless(Effort effort, Progress progress) {
  progress.residual.value = least_residual_ = std::min(least_residual_, progress.residual.value);
  return gives_up(effort, progress, potential_);
}

MixedNewton::Outcome MixedNewton::attempt(Iterate& iterate, const Limits& limits, Progress& progress) {
  double least_residual = forever, last_turn = forever;
  // Whole moves that each lower the potential, and are about as long as the last.
  int creeping = 0;
  Curvature curvature = Curvature::positive;
  for (int count = 0, idle = 0; idle < limits.patience && progress.iterations < limits.iterations; ++count) {
    potential_.lag_friction(friction_lag(count), iterate);
    ++progress.iterations;
    ++progress.newton_iterations;
    const Move move =
        hessian_.factor(iterate.position, curvature, ballast_.weight()) ? improve(iterate) : Move();
    if (move.share == 0) potential_.follow(iterate);
    progress.residual = meter_.measure(iterate);
    if (move.share == 0) break;
    if (potential_.inverse_dt() > 0 && potential_.has_met())
      ballast_.follow(move.share * (move.safe < far_back ? 0.25 : 1),
                      progress.iterations >= newton_ballasted_from);
    if (limits.effort == Effort::rough && is_roughly_done(progress)) return Outcome::done;
    if (progress.residual.value < 0.01 * meter_.tolerance() ||
        has_settled(potential_, meter_, progress.residual, other_, iterate, 1 + creeping)) {
      return Outcome::done;
    }
    if (iterate.energy.total < lowest_.energy.total) lowest_ = iterate;
    if (is_hopeless(limits.effort, progress)) break;

    const bool creeps = move.share == 1 && iterate.energy.total < other_.energy.total &&
                        move.turn > 0.6 * last_turn && move.turn < 1.3 * last_turn;
    creeping = creeps ? creeping + 1 : 0;
    if (limits.stops_creeping && creeping >= 10) return Outcome::creeping;
    // Compression softens a film, which counts soonest where no inertia holds it.
    if (creeping >= (potential_.inverse_dt() > 0 ? 10 : 3)) curvature = Curvature::exact;
    if (move.share < 1) curvature = Curvature::positive;
    last_turn = move.turn;
    if (!creeps) ++idle;
    if (progress.residual.value < 0.5 * least_residual) least_residual = progress.residual.value, idle = 0;
  }
  return Outcome::failed;
}

MixedNewton::Outcome MixedNewton::minimise(Iterate& iterate, Effort effort, int max_iterations,
                                           bool stops_creeping, Progress& progress) {
  const double first_strain = potential_.squared_strain(iterate);
  lowest_ = iterate;
  least_residual_ = forever;
  ballast_ = {};
  tangent_.begin_step(potential_.start(), potential_.inverse_dt());
  const bool starts_soft = starts_soft_.holds();
  for (bool is_soft = starts_soft; progress.iterations < max_iterations; is_soft = !is_soft) {
    if (is_soft) tangent_.soften();
    const Outcome outcome =
        attempt(iterate, {effort, max_iterations, is_soft ? 15 : 5, stops_creeping}, progress);
    if (outcome == Outcome::done && !is_soft) starts_soft_.succeeded();
    if (outcome == Outcome::done && is_soft && !starts_soft) starts_soft_.failed();
    if (outcome != Outcome::failed) return outcome;
    if (runs_away(progress, first_strain, potential_.squared_strain(lowest_))) break;
    if (is_hopeless(effort, progress)) break;
    tangent_.sharpen();
  }
  // It was reached by guarded moves, so going back is safe.
  iterate.position = lowest_.position;
  potential_.evaluate(iterate);
  potential_.follow(iterate);
  progress.residual = meter_.measure(iterate);
  return Outcome::failed;
}

void MixedNewton::keep(Archive& archive) {
  starts_soft_.keep(archive);
  hessian_.keep(archive, false);
}

}  // namespace lissom
