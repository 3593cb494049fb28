#include "lissom/solve/refinement.hpp"

#include <deque>

#include "lissom/math/field_algebra.hpp"
#include "lissom/solve/factored_hessian.hpp"
#include "lissom/solve/free_motions.hpp"
#include "lissom/solve/loop.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom {
namespace {

// The potential near an iterate, as a quadratic. Its products are differences of the gradient over a move
// that is magnified far above rounding, so they include the held axes, and need nothing of a term but its
// gradient.
class Magnifier {
 public:
  Magnifier(Potential& potential, Minimiser& minimiser, const Iterate& iterate)
      : potential_(potential), minimiser_(minimiser), iterate_(iterate) {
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

  // The factor that takes a move to the length of such a difference.
  double scale_for(const Field& move) const {
    double most = 0;
    for (std::size_t i = 0; i < move.size(); ++i)
      most = std::max(most, largest_magnitude(move[i]) / reaches_[potential_.topology().part_of[i]]);
    return 1 / most;
  }

  // An estimate of the response to a load on the free axes. False if there is none.
  bool respond(Field load, Field& move) {
    FactoredHessian* const hessian = factor();
    if (hessian == nullptr) return false;
    if (free_) free_->project_force(load);
    potential_.dofs().restrict(load);
    hessian->solve(load, move);
    potential_.dofs().prolong_move(move);
    if (free_) free_->project_move(move);
    if (!std::isfinite(scale_for(move))) return false;
    if (!own_ && !minimiser_.has_whole_hessian()) smooth(load, move);
    if (free_) free_->project_move(move);
    return true;
  }

  // The change of the gradients along a move, which is first replaced by what rounding makes of it.
  Iterate change_along(Field& move) {
    const double scale = scale_for(move);
    Iterate ahead = displaced(move, scale);
    const Iterate behind = displaced(move, -scale);
    const auto difference = [&](Field& first, const Field& second) {
      for (std::size_t i = 0; i < first.size(); ++i) first[i] = (first[i] - second[i]) / (2 * scale);
    };
    difference(ahead.position, behind.position);
    difference(ahead.gradient, behind.gradient);
    difference(ahead.attached, behind.attached);
    move = ahead.position;
    for (const Constraint& constraint : potential_.constraints()) {
      Vec3 offset;
      for (int i = 0; i < constraint.count; ++i)
        offset += constraint.carried(i, move[constraint.vertices[i]]);
      add_shares(constraint, constraint.respond({}).hessian * offset, ahead.gradient);
    }
    potential_.dofs().restrict(ahead.gradient);
    return ahead;
  }

 private:
  static void add_shares(const Constraint& constraint, const Vec3& force, Field& sum) {
    for (int i = 0; i < constraint.count; ++i) sum[constraint.vertices[i]] += constraint.shared(i, force);
  }

  FactoredHessian* factor() {
    if (own_) return &*own_;
    if (FactoredHessian* const kept = minimiser_.hessian_at(iterate_.position, false)) return kept;
    own_.emplace(potential_, FactoredHessian::Space::full);
    return own_->cholesky().entries() <= tuning::most_entries && own_->factor(iterate_.position) ? &*own_
                                                                                                 : nullptr;
  }

  // Without the constraints, which are not linear so far.
  Iterate displaced(const Field& move, double scale) {
    Iterate other{iterate_.position};
    add_scaled(scale, move, other.position);
    potential_.evaluate_unfiltered(other);
    for (const Constraint& tie : potential_.ties())
      add_shares(tie, -tie.respond<false>(tie.offset_at(other.position)).gradient, other.gradient);
    return other;
  }

  // Sweeps under dead loads that cancel the iterate's own gradient, and add the magnified load.
  void smooth(const Field& load, Field& move) {
    const double scale = scale_for(move);
    Field swept = iterate_.position, forces = potential_.inertia.force;
    add_scaled(scale, move, swept);
    add_scaled(1, iterate_.gradient, forces);
    add_scaled(scale, load, forces);
    const auto exchange_forces = [&] {
      potential_.inertia.force.swap(forces);
      potential_.sweep().set_forces(potential_.inertia.force);
    };
    exchange_forces();
    potential_.relax(potential_.sweep(), swept, tuning::sweeps);
    exchange_forces();
    for (std::size_t i = 0; i < move.size(); ++i) {
      if (potential_.topology().block_of(potential_.model(), Index(i)) < 0)
        move[i] = (swept[i] - iterate_.position[i]) / scale;
    }
  }

  Potential& potential_;
  Minimiser& minimiser_;
  const Iterate& iterate_;
  std::optional<FreeMotions> free_;
  std::optional<FactoredHessian> own_;
  std::vector<double> reaches_;  // for each part
};

// A move in `position`, with its change of the gradients.
void add_change(double amount, const Iterate& change, Iterate& sum) {
  add_scaled(amount, change.position, sum.position);
  add_scaled(amount, change.gradient, sum.gradient);
  add_scaled(amount, change.attached, sum.attached);
}

}  // namespace

// Flexible conjugate gradients (Notay 2000).
std::optional<Residual> refine_balance(Potential& potential, const ResidualMeter& meter, Minimiser& minimiser,
                                       Iterate& iterate, int& iterations) {
  const std::size_t count = iterate.position.size();
  Magnifier magnifier(potential, minimiser, iterate);
  Iterate balance = iterate;
  Field correction(count), load(count), move;
  std::deque<Iterate> changes;
  Progress progress{meter.measure_finely(balance)};
  while (progress.iterations < tuning::most_refinements) {
    for (std::size_t i = 0; i < count; ++i) load[i] = -times(potential.inertia.free[i], balance.gradient[i]);
    if (!magnifier.respond(load, move)) break;
    Iterate change = magnifier.change_along(move);
    for (const Iterate& last : changes) {
      add_change(-dot_product(change.position, last.gradient) / dot_product(last.position, last.gradient),
                 last, change);
    }
    const double amount = dot_product(change.position, load) / dot_product(change.position, change.gradient);
    if (!std::isfinite(amount)) break;
    add_scaled(amount, change.position, correction);
    add_scaled(amount, change.gradient, balance.gradient);
    add_scaled(amount, change.attached, balance.attached);
    ++progress.iterations;
    progress.residual = meter.measure_finely(balance);
    trace_iteration(potential, "refined", progress, Field(count), correction);
    if (progress.residual.value <= tuning::slow_tolerance * meter.fine_tolerance()) break;
    changes.push_back(std::move(change));
    if (changes.size() > tuning::kept_directions) changes.pop_front();
  }
  iterations += progress.iterations;

  Field position = iterate.position;
  add_scaled(1, correction, position);
  const bool is_cut = potential.filter_step(iterate.position, position, FilterScope::all) < 1;
  const bool is_linear = !is_cut && magnifier.scale_for(correction) >= 1;
  iterate.position = std::move(position);
  potential.evaluate(iterate);
  potential.update_lagged(iterate);
  if (!is_linear) return std::nullopt;
  iterate.gradient = std::move(balance.gradient);
  iterate.attached = std::move(balance.attached);
  return progress.residual;
}

}  // namespace lissom
