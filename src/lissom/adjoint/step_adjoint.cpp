#include "lissom/adjoint/step_adjoint.hpp"

#include <utility>

#include "lissom/adjoint/embedding.hpp"
#include "lissom/sim/read_outs.hpp"
#include "lissom/solve/minimiser.hpp"

namespace lissom {
namespace {

constexpr int cycle_length = 30, most_iterations = 600;
// Where a body rests, the adjoint dies away in rounding. So it counts as no less than the first share of its
// peak. An iteration that stalls has done well enough within the second share of the adjoint, or the third of
// the peak.
constexpr double faintest = 1e-6, stalled_error = 1e-5, stalled_peak_error = 1e-7;

bool is_zero(const StateCotangents& derivatives) {
  return largest_magnitude(derivatives.position) == 0 &&
         std::ranges::all_of(
             derivatives.friction_states,
             [](const FrictionState& friction_state) { return friction_state.slip == Vec3(); }) &&
         std::ranges::all_of(derivatives.history, [](double slope) { return slope == 0; });
}

StateCotangents zero_cotangents(const State& state) {
  const Field zeros(state.position.size());
  StateCotangents derivatives{zeros, zeros, state.friction_states, std::vector(state.history.size(), 0.0)};
  for (FrictionState& friction_state : derivatives.friction_states) friction_state.slip = {};
  return derivatives;
}

}  // namespace

StepAdjoint::StepAdjoint(const Model& model, const SolverOptions& options)
    : model_(model),
      options_(options),
      topology_(model),
      potential_(model, topology_),
      constants_(model, potential_.terms()),
      jacobian_(potential_, options.tolerance >= 1e-5 && !options.is_static) {
  options_.method = Method::automatic;
  potential_.set_bandwidth(bandwidth_for(options_, potential_));
  preconditioner_.emplace(potential_, options.tolerance);
}

void StepAdjoint::replay(const Solve& solve) {
  solve.integrator.begin(solve.start, solve.before, solve.loading, potential_);
  for (const auto& term : potential_.terms()) term->replay(solve.end);
  iterate_.position = solve.position;
  potential_.evaluate(iterate_);
  potential_.update_lagged(iterate_);
  while (potential_.revise(iterate_)) {
  }
}

// A read-out's weights act on a force f at x as (force + torque x x) . f.
void StepAdjoint::weigh_reactions(const Loading& loading, const ReadOutWeights& weights, Field& by_position) {
  const Field& position = iterate_.position;
  held_adjoint_.assign(position.size(), {});
  attached_adjoints_.assign(potential_.attached().size(), {});
  if (!weights.reads_anything) return;
  const InertiaTerm& inertia = potential_.inertia;
  const auto adjoint_at = [&](const Wrench& wrench, Index vertex, const Vec3& gradient) {
    by_position[vertex] -= cross(gradient, wrench.torque);
    return -(wrench.force + cross(wrench.torque, position[vertex]));
  };
  for_each_hold(model_, loading, inertia.free, [&](std::size_t fixture, Index vertex, const Vec3& axes) {
    held_adjoint_[vertex] +=
        times(axes, adjoint_at(weights.reactions[fixture], vertex, times(axes, iterate_.gradient[vertex])));
  });
  for (std::size_t i = 0; i < attached_adjoints_.size(); ++i) {
    const Index vertex = potential_.attached()[i], rigid = topology_.rigid_of[vertex];
    const double own =
        model_.rigids[rigid].body < 0 ? 1 : 0;  // a region's weight and inertia are no load on it
    const Vec3 of_inertia =
        inertia.stiffness[vertex] * (position[vertex] - inertia.target[vertex]) - inertia.force[vertex];
    attached_adjoints_[i] = adjoint_at(weights.wrench_at(weights.layout.rigid(rigid)), vertex,
                                       iterate_.attached[i] - own * of_inertia);
    by_position[vertex] -= own * inertia.stiffness[vertex] * attached_adjoints_[i];
  }
}

// The derivative by the positions of the loss plus adjoint . R.
void StepAdjoint::find_cotangents(const Field& by_position) {
  smooth_adjoint_ = adjoint_;
  for (std::size_t i = 0; i < attached_adjoints_.size(); ++i)
    smooth_adjoint_[potential_.attached()[i]] += attached_adjoints_[i];
  jacobian_.apply(adjoint_, smooth_adjoint_, true, derivatives_);
  add_scaled(1, by_position, derivatives_);
}

// The preconditioner's answer to the part of the slopes that lies on the free unknowns.
void StepAdjoint::correct(Field& derivatives, Field& move) {
  potential_.dofs().restrict(derivatives);
  load_.resize(derivatives.size());
  parallel_for(derivatives.size(), light_grain,
               [&](std::size_t i) { load_[i] = times(potential_.inertia.free[i], derivatives[i]); });
  if (free_) {
    free_->project_force(load_);
    potential_.dofs().restrict(load_);
  }
  preconditioner_->solve(load_, move);
  if (free_) free_->project_move(move);
}

// Leaves `derivatives_` up to date and restricted. The error is measured as a move, which the preconditioner
// estimates.
double StepAdjoint::solve_adjoint(const Field& by_position, int& iterations) {
  adjoint_.assign(by_position.size(), {});
  history_.predict(adjoint_);
  for (std::size_t i = 0; i < adjoint_.size(); ++i)
    adjoint_[i] = times(potential_.inertia.free[i], adjoint_[i]) + held_adjoint_[i];
  potential_.dofs().prolong_move(adjoint_);
  if (!preconditioner_->begin_step(iterate_)) return forever;

  // The moves of slack film hide its stresses, and with a whole factor further digits are cheap. Statics have
  // no target to take what is left. In contact a body's motion as a whole hides its strain.
  const bool is_strict =
      options_.is_static || potential_.any_term(&Term::has_mixed_form) || !potential_.constraints().empty();
  const double tolerance = std::max(options_.tolerance * (is_strict ? 0.01 : 1), 1e-9);
  Field product, guess;
  const auto multiply = [&](const Field& adjoint, Field& move) {
    jacobian_.apply(adjoint, adjoint, false, product);
    correct(product, move);
  };
  double error = forever;
  for (int spent = 0;;) {
    find_cotangents(by_position);
    correct(derivatives_, correction_);
    for (Vec3& one : correction_) one = -one;
    guess = adjoint_;
    add_scaled(1, correction_, guess);
    const double scale = std::max(history_.scale_of(guess), faintest * history_.peak()),
                 wanted = tolerance * scale, size = std::sqrt(dot_product(correction_, correction_));
    const double last_error = std::exchange(error, size == 0 ? 0 : size / wanted);
    ++iterations;
    if (error > 0.5 * last_error && size < stalled_error * scale + stalled_peak_error * history_.peak())
      error = 1;
    if (dot_product(guess, guess) < std::pow(faintest * wanted, 2)) guess = held_adjoint_;
    if (!(error > 1) || spent >= most_iterations) {
      adjoint_.swap(guess);
      break;
    }
    const Gmres::Result result = gmres_.improve(multiply, correction_, wanted, cycle_length, adjoint_);
    iterations += result.iterations;
    spent += result.iterations + 1;
    // Far from any balance the sweeps are not linear, and the iteration may overflow.
    if (!std::isfinite(dot_product(adjoint_, adjoint_))) {
      adjoint_.swap(guess);
      break;
    }
    if (result.iterations >= 12 && !preconditioner_->spend(result.iterations)) return forever;
    // The sweeps are linear only to some digits. And a tiny strain of a rigid, or of a constraint, is a large
    // force, which one more correction removes.
    if (result.residual <= wanted && error < 1e4 && model_.rigids.empty() &&
        !potential_.any_term(&Term::has_multipliers)) {
      error = result.residual / wanted;
      break;
    }
  }
  find_cotangents(by_position);
  if (!model_.rigids.empty()) ungathered_ = derivatives_;
  potential_.dofs().restrict(derivatives_);
  return std::isnan(error) ? forever : error;
}

// R = stiffness x (x - target) - force, with the stiffness and the target of `Integrator`.
void StepAdjoint::reverse_inertia(const Solve& solve, StateCotangents& by_start, Schedule& by_schedule,
                                  Constants& by_constants) const {
  const InertiaTerm& inertia = potential_.inertia;
  const Loading& loading = solve.loading;
  const double rate = solve.integrator.inertia;
  const auto adjoint_at = [&](std::size_t vertex) -> const Vec3& {
    const Index rigid = topology_.rigid_of[vertex];
    return rigid >= 0 && model_.rigids[rigid].body < 0 ? adjoint_[vertex] : smooth_adjoint_[vertex];
  };
  const auto inertia_at = [&](std::size_t vertex) {
    return rate * rate * dot(adjoint_at(vertex), solve.position[vertex] - inertia.target[vertex]);
  };
  const auto by_mass = [&](std::size_t vertex) {
    const double by_weight = -dot(adjoint_at(vertex), loading.gravity);
    if (topology_.carrier_of[vertex] < 0 || Index(vertex) >= model_.body_vertex_count())
      return by_weight + inertia_at(vertex);
    const Carrier& carrier = model_.carriers[topology_.carrier_of[vertex]];
    double sum = by_weight;
    carrier.for_corners(carrier.site_of(Index(vertex)),
                        [&](Index corner, double weight) { sum += weight * inertia_at(corner); });
    return sum;
  };
  by_schedule.gravity[0] -= parallel_total(adjoint_.size(), [&](std::size_t i) {
    by_start.target[i] -= inertia.stiffness[i] * adjoint_at(i);
    by_constants.mass[i] += by_mass(i);
    return model_.mass[i] * adjoint_at(i);
  });
  auto by_share = by_constants.load_shares.begin();
  for (std::size_t i = 0; i < model_.point_loads.size(); ++i) {
    const PointLoad& load = model_.point_loads[i];
    for (std::size_t k = 0; k < load.vertices.size(); ++k) {
      const Index vertex = load.vertices[k];
      by_schedule.masses[i] += load.shares[k] * by_mass(vertex);
      by_schedule.forces[i] -= load.shares[k] * adjoint_at(vertex);
      by_schedule.gravity[0] -= load.shares[k] * loading.masses[i] * adjoint_at(vertex);
      *by_share++ += loading.masses[i] * by_mass(vertex) - dot(loading.forces[i], adjoint_at(vertex));
    }
  }
}

// A fixture's reaction counts among the forces on what it holds. A control point has inertia alone.
void StepAdjoint::reverse_embedding(const Field& by_position, Field& by_rest) {
  if (model_.rigids.empty()) return;
  const InertiaTerm& inertia = potential_.inertia;
  Field forces = potential_.ungathered_gradient(iterate_.position);
  add_scaled(-1, iterate_.gradient, forces);
  add_scaled(-1, derivatives_, ungathered_);
  for (const Rigid& rigid : model_.rigids) {
    for (Index i = rigid.first_control; i < rigid.center(); ++i) {
      forces[i] = inertia.stiffness[i] * (iterate_.position[i] - inertia.target[i]) - inertia.force[i];
      ungathered_[i] = by_position[i] + inertia.stiffness[i] * adjoint_[i];
    }
    add_through_embedding(rigid, iterate_.position, adjoint_, forces, ungathered_, by_rest);
  }
}

void StepAdjoint::reverse_resets(const Loading& loading, const Field& solved, Field& by_position) {
  if (!potential_.any_term(&Term::has_reset)) return;
  Field free(solved.size(), {1, 1, 1});
  hold_axes(model_, loading, free);
  for (const auto& term : potential_.terms()) term->reverse_reset(free, solved, by_position);
}

void StepAdjoint::deposit(Cotangents& cotangents) const {
  cotangents.derived_rest.resize(model_.rest.size());
  for (const auto& term : potential_.terms()) term->end_backward(cotangents);
}

double StepAdjoint::reverse(const Solve& solve, StateCotangents& derivatives, Schedule& by_schedule,
                            Cotangents& cotangents) {
  const Schedule schedule(model_, solve.loading, solve.start.time);
  by_schedule = zeroed(schedule);
  StateCotangents by_end = std::exchange(derivatives, zero_cotangents(solve.start));
  ReadOutWeights weights(model_);
  StepReport report;
  const bool has_sensors = !model_.sensors.empty() && !solve.seed.outputs.empty();
  if (has_sensors) {
    replay(solve);
    read_out(potential_, solve.loading, iterate_, report);
  }
  weights.add(solve.seed, report, model_, solve.position, schedule, by_end.position, by_schedule,
              cotangents.constants);
  if (!weights.reads_anything && is_zero(by_end)) {
    history_.clear();
    return 0;
  }
  if (!has_sensors) replay(solve);
  if (std::exchange(coasting_, solve.integrator.coasting) != coasting_) preconditioner_->invalidate();
  free_.reset();
  if (options_.is_static) free_.emplace(potential_, iterate_);

  const SolveView view{potential_, solve.start, solve.position, constants_,
                       schedule,   weights,     by_end,         jacobian_.is_differenced(),
                       cotangents, by_schedule, derivatives};
  jacobian_.begin_step(view);
  weigh_reactions(solve.loading, weights, by_end.position);
  if (free_ && !free_->parts().empty()) {
    adjoint_ = held_adjoint_;
    potential_.dofs().prolong_move(adjoint_);
    find_cotangents(by_end.position);
    free_->reverse(solve.start.position, derivatives_, by_end.position, derivatives.position,
                   cotangents.constants.mass);
  }
  const double error = solve_adjoint(by_end.position, cotangents.iterations);
  if (!std::isfinite(error)) return error;
  history_.push(adjoint_);

  jacobian_.deposit(smooth_adjoint_);
  reverse_inertia(solve, derivatives, by_schedule, cotangents.constants);
  reverse_embedding(by_end.position, cotangents.constants.rest);
  // What is left on the free axes would err by its product with the solution's derivative, which is large
  // once a body has gone far. Handed to the inertial target, it errs only by that with the rest of the way.
  for (std::size_t i = 0; i < derivatives_.size() && !options_.is_static; ++i)
    derivatives.target[i] += times(potential_.inertia.free[i], derivatives_[i]);
  // What is left on the held axes is the derivative by their prescribed places.
  for_each_hold(model_, solve.loading, potential_.inertia.free,
                [&](std::size_t fixture, Index vertex, const Vec3& axes) {
                  const Vec3 by_place = times(axes, derivatives_[vertex]);
                  by_schedule.fixtures[fixture].shift += by_place;
                  by_schedule.fixtures[fixture].rotation += outer(by_place, model_.rest[vertex]);
                  cotangents.constants.rest[vertex] +=
                      transposed(schedule.fixtures[fixture].rotation) * by_place;
                });
  return error;
}

}  // namespace lissom
