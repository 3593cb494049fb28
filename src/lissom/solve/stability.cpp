#include "lissom/solve/stability.hpp"

#include <random>
#include <utility>

#include "lissom/math/decompose.hpp"
#include "lissom/math/field_algebra.hpp"
#include "lissom/solve/linear_response.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom {
namespace {

// Takes the tethers out of the potential while it lasts.
class Untethered {
 public:
  Untethered(Potential& potential, Iterate& iterate) : potential_(potential) {
    const InertiaTerm& inertia = potential.inertia;
    if (std::ranges::all_of(inertia.stiffness, [](double one) { return one == 0; })) return;
    for (std::size_t i = 0; i < iterate.position.size(); ++i) {
      const Vec3 stretch = iterate.position[i] - inertia.target[i];
      iterate.gradient[i] -= inertia.stiffness[i] * stretch;
      iterate.energy.total -= inertia.stiffness[i] * squared_norm(stretch) / 2;
    }
    potential.dofs().restrict(iterate.gradient);
    other_.resize(inertia.stiffness.size());
    exchange();
  }
  Untethered(const Untethered&) = delete;
  Untethered& operator=(const Untethered&) = delete;
  ~Untethered() {
    if (!other_.empty()) exchange();
  }

 private:
  void exchange() {
    potential_.inertia.stiffness.swap(other_);
    potential_.follow_stiffness();
  }

  Potential& potential_;
  std::vector<double> other_;
};

// The standard fixes this engine's numbers, but not a distribution's.
Field scattered_forces(std::size_t count) {
  std::minstd_rand engine;  // NOLINT(cert-msc32-c,cert-msc51-cpp): results must repeat
  const auto next = [&] { return double(engine()) / double(std::minstd_rand::max()) - 0.5; };
  Field forces(count);
  for (Vec3& force : forces) force = {next(), next(), next()};
  return forces;
}

// The largest eigenvalue of a tridiagonal matrix, and its vector.
std::pair<double, std::vector<double>> top_of(std::span<const double> diagonal,
                                              std::span<const double> beside) {
  const std::size_t size = diagonal.size();
  std::vector<double> matrix(size * size), values(size);
  for (std::size_t i = 0; i < size; ++i) {
    matrix[i * size + i] = diagonal[i];
    if (i > 0) matrix[i * size + i - 1] = matrix[(i - 1) * size + i] = beside[i - 1];
  }
  diagonalise(matrix, values);
  return {values.back(), {matrix.end() - std::ptrdiff_t(size), matrix.end()}};
}

Index furthest_vertex(const Field& from, const Field& to) {
  Index furthest = 0;
  for (Index vertex = 0; vertex < Index(from.size()); ++vertex) {
    if (squared_norm(to[vertex] - from[vertex]) > squared_norm(to[furthest] - from[furthest]))
      furthest = vertex;
  }
  return furthest;
}

}  // namespace

// Conjugate gradients never lessen a load's share in a mode of negative curvature until they meet that
// curvature. So if they get rid of a scattered load, there is no such mode. The load goes with the root of
// each vertex's stiffness, which gives the roughest modes the same work in any material, and softer ones
// more.
Stability::Verdict Stability::screen(const Iterate& balance) {
  FactoredHessian* const hessian = minimiser_.hessian_at(balance.position, false);
  if (hessian == nullptr) return Verdict::unknown;
  const Field& free = potential_.inertia.free;
  LinearResponse response(potential_, balance);
  Field load = scattered_forces(free.size());
  for (std::size_t i = 0; i < load.size(); ++i) load[i] = times(free[i], load[i]);
  const Field stiffness = response.change_along(load).gradient;
  for (std::size_t i = 0; i < load.size(); ++i) load[i] = std::sqrt(norm(stiffness[i])) * load[i];
  for (int iteration = 0; iteration < tuning::most_screenings; ++iteration) {
    const std::optional<Field> move = response.estimate(*hessian, load);
    if (!move) return Verdict::suspect;
    if (std::abs(dot_product(*move, load)) < tuning::screened_work) return Verdict::stable;
    const LinearResponse::Change& change = response.conjugate_change(*move);
    if (!(change.curvature > 0)) return Verdict::suspect;
    const double amount = dot_product(change.move, load) / change.curvature;
    parallel_for(load.size(), light_grain,
                 [&](std::size_t i) { load[i] -= amount * times(free[i], change.gradient[i]); });
  }
  return Verdict::unknown;
}

FactoredHessian* Stability::factor_at(const Field& position, bool needs_whole) {
  if (!needs_whole || minimiser_.has_whole_hessian()) {
    if (FactoredHessian* const lent = minimiser_.hessian_at(position, true)) return lent;
  }
  if (!own_) own_.emplace(potential_, HostHessian::Space::full);
  if (own_->cholesky().entries() > tuning::most_entries) return minimiser_.hessian_at(position, true);
  return own_->factor(position) ? &*own_ : nullptr;
}

// Lanczos's method on P^-1 (P - H), with H the exact Hessian and P the positive one. An eigenvalue is about
// the load over a buckling load, so the few that matter stand apart, and above 1 the mode's curvature is
// negative. Each move v comes with its force P v, so that P is never applied.
std::optional<Stability::Mode> Stability::lowest_mode(FactoredHessian& positive, const FreeMotions& free,
                                                      const Field& position) {
  BlockMatrix dropped = potential_.hessian(position, Curvature::positive);
  dropped.add_scaled(-1, potential_.hessian(position, Curvature::exact));
  const std::size_t count = position.size();
  std::vector<Field> moves;
  std::vector<double> diagonal, beside, weights;
  Field force = scattered_forces(count), last_force(count), move;
  double ratio = 0;
  for (;;) {
    free.project_force(force, true);
    potential_.dofs().restrict(force);
    for (std::size_t i = 0; i < count; ++i) force[i] = times(potential_.inertia.free[i], force[i]);
    if (!positive.solve(force, move)) break;
    potential_.dofs().prolong_move(move);
    free.project_move(move, true);
    const double length = std::sqrt(dot_product(force, move));
    if (!(length > 0)) break;
    if (!moves.empty()) {
      const bool is_known = length * std::abs(weights.back()) < tuning::mode_error * std::abs(ratio - 1);
      if ((is_known && moves.size() >= tuning::least_lanczos) || moves.size() >= tuning::most_lanczos) break;
      beside.push_back(length);
    }
    for (std::size_t i = 0; i < count; ++i) move[i] = move[i] / length, force[i] = force[i] / length;
    Field next(count);
    dropped.add_product(move, next);
    diagonal.push_back(dot_product(move, next));
    add_scaled(-diagonal.back(), force, next);
    add_scaled(-length, last_force, next);
    last_force = std::exchange(force, std::move(next));
    moves.push_back(move);
    std::tie(ratio, weights) = top_of(diagonal, beside);
  }
  if (!(ratio > 1)) return std::nullopt;
  Mode mode{Field(count), 1 - ratio};
  for (std::size_t k = 0; k < moves.size(); ++k) add_scaled(weights[k], moves[k], mode.move);
  return mode;
}

// The Hessian lacks the curvature of contacts and knows none that are about to close, so the potential itself
// must bear the mode out. The slope that the tolerance has left does not count.
std::optional<Field> Stability::push(const Iterate& balance, double curvature, double amount,
                                     const std::function<Field(double)>& moved) {
  has_probed_ = true;
  Iterate other;
  for (int cut = 0; cut < tuning::most_pushes; ++cut, amount /= 2) {
    for (const double side : {amount, -amount}) {
      other.position = moved(side);
      potential_.evaluate_unfiltered(other);
      if (potential_.is_clearly_above(other, balance) ||
          potential_.filter_step(balance.position, other.position, FilterScope::all) < 1)
        continue;
      potential_.add_contact(other);
      const double slope = parallel_total(other.position.size(), [&](std::size_t i) {
        return dot(balance.gradient[i], other.position[i] - balance.position[i]);
      });
      const double fall = std::min(slope, 0.0) - potential_.rise(balance, other);
      if (fall > -tuning::least_fall * curvature * amount * amount / 2 &&
          fall > potential_.rounding_of(balance) * tuning::fall_over_rounding)
        return std::move(other.position);
    }
  }
  return std::nullopt;
}

std::optional<Field> Stability::search(FactoredHessian& positive, const Iterate& balance) {
  const FreeMotions free(potential_, balance);
  // The loads on a part without supports are meant to act on it as it lies, though it could flip over.
  for (const FreeMotions::Part& part : free.parts()) {
    for (std::size_t i = 0; part.is_supported && i < part.toppling.size(); ++i) {
      const FreeMotions::Twist& twist = part.toppling[i];
      const auto turned = [&](double amount) { return free.moved(part, twist, amount); };
      const double amount = tuning::first_push / std::max(norm(twist.turn), 1 / part.radius);
      if (auto lower = push(balance, part.stiffness[i], amount, turned)) return lower;
    }
  }
  const std::optional<Mode> mode = lowest_mode(positive, free, balance.position);
  if (!mode) return std::nullopt;
  const Index vertex = furthest_vertex(Field(mode->move.size()), mode->move);
  Bounds bounds;
  for (const Index other : potential_.topology().parts[potential_.topology().part_of[vertex]])
    bounds.include(balance.position[other]);
  const double first = tuning::first_push * norm(bounds.size()) / norm(mode->move[vertex]);
  return push(balance, mode->curvature, first, [&](double amount) {
    Field position = balance.position;
    add_scaled(amount, mode->move, position);
    potential_.retract(balance.position, position);
    return position;
  });
}

std::optional<Escape> Stability::find_escape(Iterate& iterate) {
  std::optional<Field> lower;
  {
    Iterate balance = iterate;
    const Untethered untethered(potential_, balance);
    const Verdict verdict = screen(balance);
    if (verdict == Verdict::stable) return std::nullopt;
    // Lanczos's method needs exact solves, which a device makes only with a whole factor.
    const bool needs_whole =
        potential_.model().vertex_count() <= tuning::most_checked_vertices || potential_.has_tets_on_device();
    FactoredHessian* const hessian = factor_at(balance.position, needs_whole || verdict == Verdict::suspect);
    if (hessian != nullptr && hessian->curvature() != Curvature::exact) lower = search(*hessian, balance);
  }
  // Constraints leave their mark on a factor's ordering, which a resumed run would lack.
  if (!potential_.constraints().empty()) own_.reset();
  if (std::exchange(has_probed_, false) && potential_.filter() != nullptr) potential_.update_lagged(iterate);
  if (!lower) return std::nullopt;
  const Index part = potential_.topology().part_of[furthest_vertex(iterate.position, *lower)];
  return Escape{std::move(*lower), part};
}

}  // namespace lissom
