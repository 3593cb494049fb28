#include "lissom/solve/constrained_step.hpp"

#include "lissom/math/field_algebra.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom {
namespace {

using Problem = ConstrainedStep::Problem;

constexpr std::size_t grain = 512;

// A step, with what is linear in it.
struct Point {
  Field step, product;  // the second with the smooth matrix
  Field offsets;
  std::vector<double> pressings;

  explicit Point(const Problem& problem)
      : step(problem.gradient.size()),
        product(step.size()),
        offsets(problem.constraints.size()),
        pressings(offsets.size()) {}

  void approach(const Point& goal, double share) {
    const auto blend = [&](auto& own, const auto& other) {
      for (std::size_t i = 0; i < own.size(); ++i) own[i] += share * (other[i] - own[i]);
    };
    blend(step, goal.step);
    blend(product, goal.product);
    blend(offsets, goal.offsets);
    blend(pressings, goal.pressings);
  }
};

// The quadratic plus the constraints, on the way from one point to another.
class Line {
 public:
  Line(const Problem& problem, const Field& smooth_gradient, const Point& from, const Point& to)
      : constraints_(problem.constraints), from_(from.offsets), to_(to.offsets) {
    for (std::size_t node = 0; node < from.step.size(); ++node) {
      const Vec3 way = to.step[node] - from.step[node];
      slope_ += dot(smooth_gradient[node] + from.product[node], way);
      curvature_ += dot(to.product[node] - from.product[node], way);
    }
    for (std::size_t i = 0; i < from_.size(); ++i) {
      if (!constraints_[i].is_open_at(from_[i]) || !constraints_[i].is_open_at(to_[i])) acting_.push_back(i);
    }
  }

  double slope_at(double share) const {
    return slope_ + share * curvature_ + parallel_total(acting_.size(), [&](std::size_t k) {
             const std::size_t i = acting_[k];
             const Vec3 move = to_[i] - from_[i];
             return dot(constraints_[i].gradient_at(from_[i] + share * move), move);
           });
  }

  double rise() const {
    double sum = slope_ + curvature_ / 2;
    for (const std::size_t i : acting_)
      sum += constraints_[i].respond<false>(to_[i]).energy - constraints_[i].respond<false>(from_[i]).energy;
    return sum;
  }

  // A share that is a little short of the least, which must lie before the end.
  double bisect(int most_halvings) const {
    double low = 0, high = 1;
    for (int halving = 0; halving < most_halvings && high - low > tuning::bisection_error * high; ++halving) {
      const double middle = (low + high) / 2;
      (slope_at(middle) < 0 ? low : high) = middle;
    }
    return low;
  }

  double best_fraction() const {
    const double first_slope = slope_at(0);
    if (!(first_slope < 0)) return 0;
    const bool is_whole =
        slope_at(1) < -tuning::wolfe_curvature * first_slope || rise() < tuning::armijo * first_slope;
    return is_whole ? 1 : bisect(tuning::most_bisections);
  }

 private:
  std::span<const Constraint> constraints_;
  const Field &from_, &to_;
  std::vector<std::size_t> acting_;
  double slope_ = 0, curvature_ = 0;
};

// Newton's method on the quadratic plus the constraints. Each constraint is linearised at a point of its own,
// which follows the force that the last round predicted for it, so all contacts settle in the same few
// rounds.
class Rounds {
 public:
  Rounds(const Problem& problem, bool is_single)
      : problem_(problem),
        constraints_(problem.constraints),
        responses_(problem.responses),
        smooth_gradient_(problem.gradient),
        linearised_at_(constraints_.size()),
        expected_(constraints_.size()),
        last_(problem),
        best_(problem),
        is_fresh_(problem.is_fresh) {
    for (std::size_t i = 0; i < constraints_.size(); ++i) {
      const Constraint& constraint = constraints_[i];
      if (is_single && constraint.lead != 0) responses_[i] = constraint.linearised_at({}), is_fresh_ = false;
      if (!is_single) linearised_at_[i] = constraint.lead * constraint.normal;
      expected_[i] = responses_[i].gradient;
      best_.pressings[i] = pressing_of(i, expected_[i]);
      problem.map.add_force(i, -(constraint.lead != 0 ? constraint.gradient_at({}) : expected_[i]),
                            smooth_gradient_);
    }
  }

  bool run(int rounds) {
    // Rounds among steep constraints may diverge, so the best step follows each only as far as it falls.
    const bool descends = problem_.is_steep && rounds > 1;
    bool must_factor = false;
    for (int round = 1;; ++round) {
      const int factorings = problem_.factor.factorings();
      if (!solve(must_factor)) return false;
      const bool is_settled = measure();
      double share = 1;
      if (descends) {
        const Line line(problem_, smooth_gradient_, best_, last_);
        if (line.slope_at(1) > 0) share = line.bisect(10);
        best_.approach(last_, share);
      }
      if (is_settled || round >= rounds) break;
      must_factor = share < tuning::astray_round && factorings == problem_.factor.factorings() &&
                    !(round == 1 && problem_.is_fresh);
      relinearise(share < tuning::astray_round);
    }
    if (!descends) best_ = std::move(last_);
    return true;
  }

  ConstrainedStep result(bool with_fraction) {
    const double fraction =
        with_fraction ? Line(problem_, smooth_gradient_, Point(problem_), best_).best_fraction() : 1;
    return {std::move(best_.step), std::move(best_.pressings), fraction};
  }

 private:
  double pressing_of(std::size_t i, const Vec3& gradient) const {
    return std::max(-dot(gradient, constraints_[i].normal), 0.0);
  }
  Vec3 predicted(std::size_t i) const {
    return responses_[i].gradient + responses_[i].hessian * (last_.offsets[i] - linearised_at_[i]);
  }

  bool solve(bool must_factor) {
    ConstrainedFactor& factor = problem_.factor;
    if (!std::exchange(is_fresh_, false) &&
        !(must_factor ? factor.factor(problem_.map, responses_, problem_.largest_shift)
                      : factor.refresh(problem_.map, responses_, problem_.largest_shift)))
      return false;
    correction_ = smooth_gradient_;
    add_scaled(1, last_.product, correction_);
    for (std::size_t i = 0; i < constraints_.size(); ++i)
      problem_.map.add_force(i, predicted(i), correction_);
    if (!problem_.woodbury.solve(factor, correction_)) return false;
    add_scaled(-1, correction_, last_.step);
    return true;
  }

  // True if the predicted forces are near enough to the true ones.
  bool measure() {
    std::ranges::fill(last_.product, Vec3());
    problem_.factor.add_smooth_product(last_.step, last_.product);
    problem_.woodbury.add_product(last_.step, last_.product);
    const double allowed = problem_.is_steep ? tuning::steep_constraint_error : tuning::constraint_error;
    return 0 >= parallel_total(constraints_.size(), [&](std::size_t i) {
             const Vec3& offset = last_.offsets[i] = problem_.map.offset(i, last_.step);
             const Vec3 force = predicted(i);
             last_.pressings[i] = pressing_of(i, force);
             if (force == Vec3() && expected_[i] == Vec3() && constraints_[i].is_open_at(offset)) return 0.0;
             return norm(constraints_[i].gradient_at(offset) - force) - allowed * norm(force - expected_[i]);
           });
  }

  void relinearise(bool is_astray) {
    parallel_for(constraints_.size(), grain, [&](std::size_t i) {
      const Constraint& constraint = constraints_[i];
      Vec3& place = linearised_at_[i];
      Vec3 next = constraint.next_linearisation(place, last_.offsets[i]);
      if (is_astray) {
        // It slips as at the best step, and is closed as far as at either.
        const Vec3 other = constraint.next_linearisation(place, best_.offsets[i]);
        next = other + std::min(dot(next - other, constraint.normal), 0.0) * constraint.normal;
      }
      if (!constraint.is_open_at(place) || !constraint.is_open_at(next))
        responses_[i] = constraint.linearised_at(next);
      place = next;
    });
  }

  const Problem& problem_;
  std::span<const Constraint> constraints_;
  std::vector<Response>& responses_;
  Field smooth_gradient_, correction_;
  Field linearised_at_, expected_;  // for each constraint
  Point last_, best_;
  bool is_fresh_;
};

}  // namespace

std::optional<ConstrainedStep> ConstrainedStep::find(const Problem& problem, int rounds) {
  Rounds solver(problem, rounds <= 1);
  if (!solver.run(rounds)) return {};
  return solver.result(rounds != 1);
}

}  // namespace lissom
