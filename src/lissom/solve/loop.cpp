#include "lissom/solve/loop.hpp"

#include "lissom/solve/tuning.hpp"

namespace lissom {
namespace {

double longest_move(const Field& from, const Field& to) {
  double square = 0;
  for (std::size_t i = 0; i < from.size(); ++i) square = std::max(square, squared_norm(to[i] - from[i]));
  return std::sqrt(square);
}

}  // namespace

bool run_loop(Iteration& method, Potential& potential, const ResidualMeter& meter, Effort effort, int limit,
              Iterate& iterate, Progress& progress) {
  const bool has_multipliers = potential.any_term(&Term::has_multipliers);
  double update_below = tuning::multiplier_residual;
  while (progress.iterations < limit) {
    const Iteration::Result result = method.improve(iterate, progress);
    ++progress.iterations;
    progress.newton_iterations += int(result.is_newton);
    progress.residual = meter.measure(iterate);  // even a failed iteration may have eased a gap
    const bool is_updated =
        has_multipliers && progress.residual.value <= std::max(update_below, meter.tolerance());
    if (is_updated) {
      const double before = progress.residual.value;
      potential.update_multipliers(iterate);
      progress.residual = meter.measure(iterate);
      update_below =
          std::min(tuning::multiplier_residual, tuning::multiplier_progress * progress.residual.value);
      if (progress.residual.value > tuning::restart_growth * before) method.restart(iterate);
    }
    const bool has_moved = result.kind == Iteration::Result::moved;
    const double residual = progress.residual.value;
    trace_iteration(potential, result.method, progress, (has_moved ? method.previous() : iterate).position,
                    iterate.position);
    if (result.kind == Iteration::Result::stuck && !(is_updated && residual > meter.tolerance()))
      return false;
    if (effort == Effort::rough &&
        (residual < tuning::rough_residual || progress.iterations >= tuning::rough_iterations))
      return true;
    if (has_moved && result.may_settle &&
        ((result.is_newton && residual < tuning::newton_tolerance * meter.tolerance()) ||
         has_settled(potential, meter, progress.residual, method.previous(), iterate, result.slowness)))
      return true;
    if (!method.goes_on(iterate, progress)) return false;
  }
  return false;
}

void trace_iteration(const Potential& potential, std::string_view method, const Progress& progress,
                     const Field& from, const Field& to) {
  if (!potential.profile.trace) return;
  potential.profile.trace(
      {potential.time(), method, progress.iterations, progress.residual.value, longest_move(from, to),
       potential.filter() != nullptr ? potential.filter()->pair_count() : 0, potential.profile.take()});
}

double linear_accuracy(const Potential& potential, const ResidualMeter& meter, const Progress& progress) {
  if (!potential.constraints().empty()) return tuning::linear_accuracy;
  const double needed = tuning::linear_margin * meter.tolerance() / progress.residual.value;
  return std::clamp(needed, tuning::finest_linear_accuracy, tuning::coarsest_linear_accuracy);
}

double friction_lag(int iterations) {
  if (iterations < tuning::friction_slows_at) return 0;
  if (iterations >= tuning::friction_stops_at) return 1;
  return 1 -
         std::clamp(tuning::friction_pace / iterations, tuning::slowest_friction, tuning::fastest_friction);
}

bool runs_away(const Progress& progress, double first_strain, double strain) {
  return progress.residual.value > tuning::runaway_residual &&
         std::ranges::any_of(tuning::runaways, [&](const tuning::Runaway& one) {
           return progress.iterations >= one.iterations && strain - 2 * first_strain > one.growth;
         });
}

void ease_tight_gaps(Potential& potential, Iterate& iterate, Iterate& other) {
  const StepFilter* const filter = potential.filter();
  for (int round = 0;
       round < tuning::easing_rounds && filter != nullptr && filter->tightest() < tuning::tight_gap;
       ++round) {
    const double before = filter->tightest();
    potential.lag_friction(1, iterate);
    other.position = iterate.position;
    potential.relax_parts(other.position);
    if (!potential.has_tets_on_device()) potential.relax(potential.sweep(), other.position, 1);
    potential.filter_step(iterate.position, other.position, FilterScope::points);
    potential.evaluate(other);
    if (potential.rise(iterate, other) < 0) std::swap(iterate, other);
    potential.update_lagged(iterate);
    if (filter->tightest() < 2 * before) return;
  }
}

bool gives_up(Effort effort, const Progress& progress, const Potential& potential) {
  if (effort != Effort::tentative && effort != Effort::hasty) return false;
  const bool is_substep = effort == Effort::hasty;
  const int patience = is_substep ? tuning::substep_patience : tuning::step_patience;
  const int spent = progress.iterations + (is_substep ? progress.newton_iterations : 0);
  return spent >=
             (progress.residual.value > tuning::nearly_balanced ? 1 : tuning::more_patience) * patience &&
         potential.has_met();
}

bool has_settled(const Potential& potential, const ResidualMeter& meter, const Residual& residual,
                 const Iterate& previous, const Iterate& iterate, int iterations) {
  if (residual.value > meter.tolerance()) return false;
  if (residual.rounding) return true;
  if (iterations > tuning::slow_iterations && potential.constraints().empty() &&
      residual.value > tuning::slow_tolerance * meter.tolerance())
    return false;
  const Field& rest = potential.model().rest;
  const Vec3 squares = parallel_total(rest.size(), [&](std::size_t i) {
    const Vec3& position = iterate.position[i];
    return Vec3{squared_norm(position - previous.position[i]), squared_norm(position - potential.start()[i]),
                squared_norm(position - rest[i])};
  });
  const double motion = std::max(std::sqrt(squares.y), tuning::resting_motion * std::sqrt(squares.z));
  const double slowness = std::clamp(iterations / tuning::quick_iterations, 1.0, tuning::most_slowness);
  const double allowed = tuning::move_per_error * meter.tolerance() / slowness;
  if (std::sqrt(squares.x) > allowed * motion) return false;
  if (slowness == 1 || !potential.constraints().empty()) return true;
  // The slow mode may be a spike of a few vertices, which a sum over all does not show.
  return longest_move(previous.position, iterate.position) <=
         allowed * std::max(longest_move(potential.start(), iterate.position),
                            tuning::resting_motion * longest_move(rest, iterate.position));
}

}  // namespace lissom
