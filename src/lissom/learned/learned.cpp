#include "lissom/learned/learned.hpp"

#include "lissom/base/archive.hpp"
#include "lissom/solve/newton.hpp"
#include "lissom/solve/two_level.hpp"

namespace lissom {

Learned::Learned(Potential& potential, const ResidualMeter& meter, SolverOptions options)
    : potential_(potential), meter_(meter), options_(std::move(options)), queries_(potential) {}

// With films, `auto` would change the pattern that the analytic step has factored, so Newton's method stands
// in.
Minimiser& Learned::automatic() {
  if (automatic_) return *automatic_;
  if (potential_.any_term(&Term::has_mixed_form)) {
    automatic_ = std::make_unique<Newton>(potential_, meter_, options_.max_iterations);
  } else {
    automatic_ = std::make_unique<TwoLevel>(potential_, meter_, options_.max_iterations);
  }
  return *automatic_;
}

void Learned::invalidate() {
  queries_.invalidate();
  if (automatic_) automatic_->invalidate();
}

void Learned::serialise(Archive& archive) {
  queries_.serialise(archive);
  if (archive.exchange(automatic_ != nullptr)) automatic().serialise(archive);
}

void Learned::begin(Iterate& iterate) {
  iterate_ = &iterate;
  progress_ = {};
  queries_.begin(iterate);
}

void Learned::count(bool was_accepted) {
  ++progress_.iterations;
  progress_.rejected_queries += int(!was_accepted);
}

void Learned::hand_over() { progress_.add(automatic().minimise(*iterate_, Effort::full)); }

Progress Learned::progress() {
  progress_.residual = meter_.measure(*iterate_);
  return progress_;
}

Progress Learned::minimise(Iterate& iterate, Effort effort) {
  constexpr int usual_queries = 8;
  if (effort == Effort::rough) return automatic().minimise(iterate, effort);
  LearnedOptions& options = options_.learned;
  if (!options.network) options.network = Network::standard();
  begin(iterate);
  while (progress_.iterations < options.queries.value_or(usual_queries)) {
    const Residual residual = progress().residual;
    if (residual.rounding || !std::isfinite(residual.value)) return progress_;
    if (!options.queries && progress_.iterations > 0 &&
        has_settled(potential_, meter_, residual, queries_.previous(), iterate, progress_.iterations))
      return progress_;
    count(queries_.take(*options.network));
    potential_.update_multipliers(iterate);
    if (potential_.profile.trace)
      trace_iteration(potential_, "learned", progress(), queries_.previous().position, iterate.position);
  }
  if (!options.queries) hand_over();
  return progress();
}

std::unique_ptr<Minimiser> make_learned(const SolverOptions& options, Potential& potential,
                                        const ResidualMeter& meter) {
  return std::make_unique<Learned>(potential, meter, options);
}

}  // namespace lissom
