#include "lissom/sim/simulation.hpp"

#include <fmt/format.h>

#include <chrono>

#include "lissom/base/error.hpp"
#include "lissom/sim/first_guess.hpp"
#include "lissom/sim/read_outs.hpp"
#include "lissom/solve/minimiser.hpp"

namespace lissom {

class Simulation::Stepper {
 public:
  Stepper(const Model& model, const SolverOptions& options)
      : model_(model),
        options_(options),
        topology_(model),
        potential_(model, topology_),
        meter_(potential_, options.tolerance),
        minimiser_(make_minimiser(options, potential_, meter_)),
        drag_(potential_),
        state_(initial_state(model)),
        loading_(unloaded(model)) {}

  const State& state() const { return state_; }

  void set_state(State state) {
    const std::size_t count = model_.rest.size();
    if (state.position.size() != count || state.velocity.size() != count ||
        std::ranges::any_of(state.accelerations, [&](const Field& one) { return one.size() != count; }) ||
        state.travel.size() != model_.fixtures.size()) {
      throw InputError(fmt::format("the state does not fit the model, which has {} vertices and {} fixtures",
                                   count, model_.fixtures.size()));
    }
    state_ = std::move(state);
    loading_ = unloaded(model_);
    if (state_.step > 0) loading_ = loading_after(model_, state_.time, state_.travel, 0);
    minimiser_->forget();
  }

  StepReport step() {
    const auto began = std::chrono::steady_clock::now();
    StepReport report;
    const Loading loading = loading_after(model_, state_.time, state_.travel, options_.dt);
    if (changes_the_unknowns(loading)) minimiser_->forget();
    if (options_.is_static) {
      find_equilibrium(loading, report);
    } else {
      apply_loading(loading, state_.position, state_.velocity, options_.dt, potential_);
      coasting_guess(potential_, state_, options_.dt, options_.method, iterate_.position);
      solve(loading, report);
    }
    if (!std::isfinite(report.residual)) throw RunError(not_finite(report));
    commit(loading);
    read_out(model_, loading, iterate_, state_.velocity, report);
    report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
    return report;
  }

 private:
  bool changes_the_unknowns(const Loading& loading) const {
    return (!options_.is_static && loading.masses != loading_.masses) ||
           !std::ranges::equal(loading.fixtures, loading_.fixtures, {}, &FixturePose::holds,
                               &FixturePose::holds);
  }

  void take_if_lower(const Loading& loading, Field guess) {
    Iterate other{std::move(guess)};
    place_fixtures(model_, loading, other.position);
    potential_.evaluate(other);
    if (potential_.rise(iterate_, other) < 0) iterate_ = std::move(other);
  }

  // Minimises the potential as it is set up, from the guess in `iterate_`.
  void solve(const Loading& loading, StepReport& report) {
    meter_.begin_step();
    const bool drags = options_.method != Method::vbd && drag_.is_needed(loading, iterate_.position);
    Field dragged = drags ? iterate_.position : Field();
    place_fixtures(model_, loading, iterate_.position);
    potential_.evaluate(iterate_);
    if (drags) {
      drag_.apply(loading, dragged);
      take_if_lower(loading, std::move(dragged));
    }
    // A guess that inverts tets or strains them far may lead to a tangled minimum.
    if (options_.method != Method::vbd && potential_.is_distorted(iterate_))
      take_if_lower(loading, potential_.start());
    potential_.follow(iterate_);

    const Progress progress = minimiser_->minimise(iterate_);
    report.residual = progress.residual.value;
    report.converged = report.residual <= options_.tolerance;
    report.worst_body =
        Index(&model_.body_of(topology_.parts[progress.residual.part][0]) - model_.bodies.data());
    report.iterations += progress.iterations;
    report.newton_iterations += progress.newton_iterations;
  }

  // Goes from the last step's loading to this one in increments. One that fails, or inverts tets, is halved.
  void find_equilibrium(const Loading& loading, StepReport& report) {
    constexpr double smallest_share = 1.0 / 1024, smallest_for_inversion = 1.0 / 16, most_degrees = 30;
    double largest_share = 1;
    for (std::size_t i = 0; i < loading.fixtures.size(); ++i) {
      const double degrees = std::abs(loading.fixtures[i].degrees - loading_.fixtures[i].degrees);
      if (loading.fixtures[i].holds && degrees > most_degrees) {
        largest_share = std::clamp(1 / std::ceil(degrees / most_degrees), smallest_share, largest_share);
      }
    }
    const bool cuts_back =
        options_.method != Method::vbd;  // which makes its sweeps once, whatever comes of them
    Field reached = state_.position;
    double done = 0, share = largest_share = cuts_back ? largest_share : 1;
    bool was_inverted = !inverted_tets(model_, reached).empty();
    for (report.increments = 0; done < 1;) {
      const double goal = done + share > 1 - 1e-9 ? 1 : done + share;
      const Loading partial = blend(loading_, loading, goal);
      apply_loading(partial, reached, {}, forever, potential_);
      iterate_.position = reached;
      solve(partial, report);
      const bool inverted = iterate_.energy.inverted_corners > 0;
      if (cuts_back &&
          (!report.converged || (inverted && !was_inverted && goal - done > smallest_for_inversion))) {
        share = (goal - done) / 2;
        if (share < smallest_share * largest_share) throw RunError(no_equilibrium(done, report));
        minimiser_->forget();
        continue;
      }
      reached = iterate_.position;
      was_inverted = inverted;
      done = goal;
      share = std::min(largest_share, 2 * share);
      ++report.increments;
    }
  }

  void commit(const Loading& loading) {
    const double inverse_dt = potential_.inverse_dt();
    std::vector<Field>& history = state_.accelerations;
    if (history.size() < remembered_steps) history.emplace_back(state_.position.size());
    std::rotate(history.begin(), history.end() - 1, history.end());
    parallel_for(state_.position.size(), light_grain, [&](std::size_t i) {
      const Vec3 velocity = inverse_dt * (iterate_.position[i] - state_.position[i]);
      history[0][i] = inverse_dt * (velocity - state_.velocity[i]);
      state_.velocity[i] = velocity;
      state_.position[i] = iterate_.position[i];
    });
    for (std::size_t i = 0; i < loading.fixtures.size(); ++i) state_.travel[i] = loading.fixtures[i].travel;
    state_.time += options_.dt;
    ++state_.step;
    loading_ = loading;
  }

  std::string not_finite(const StepReport& report) const {
    return fmt::format("the state of body '{}' is no longer finite in the step to t = {:g}; {}",
                       model_.bodies[report.worst_body].name, state_.time + options_.dt,
                       options_.method == Method::vbd
                           ? "its sweeps may have diverged, so try solver.method: auto"
                           : "check the loads, the motions and their units");
  }

  std::string no_equilibrium(double done, const StepReport& report) const {
    return fmt::format(
        "no equilibrium was found for body '{}' beyond {:.1f} % of the load step to t = {:g} (residual "
        "{:.2g}); "
        "the load may be more than it can carry, so lower it, hold the body better, or run without static",
        model_.bodies[report.worst_body].name, 100 * done, state_.time + options_.dt, report.residual);
  }

  const Model& model_;
  SolverOptions options_;
  Topology topology_;
  Potential potential_;
  ResidualMeter meter_;
  std::unique_ptr<Minimiser> minimiser_;
  FixtureDrag drag_;
  State state_;
  Loading loading_;  // under which the state was reached
  Iterate iterate_;
};

Simulation::Simulation(const Model& model, const SolverOptions& options) : pool_(options.threads) {
  pool_.run([&] { stepper_ = std::make_unique<Stepper>(model, options); });
}

Simulation::~Simulation() = default;

const State& Simulation::state() const { return stepper_->state(); }

void Simulation::set_state(State state) { stepper_->set_state(std::move(state)); }

StepReport Simulation::step() {
  StepReport report;
  pool_.run([&] { report = stepper_->step(); });
  return report;
}

int Simulation::threads() const { return pool_.size(); }

}  // namespace lissom
