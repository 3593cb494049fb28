#include "lissom/learned/queries.hpp"

#include <utility>

#include "lissom/base/archive.hpp"
#include "lissom/contact/contact.hpp"
#include "lissom/learned/centroid_step.hpp"
#include "lissom/math/field_algebra.hpp"
#include "lissom/solve/loop.hpp"
#include "lissom/solve/minimiser.hpp"

namespace lissom {
namespace {

constexpr int constraint_rounds = 4;
constexpr std::size_t remembered_secants = 8;

bool is_all_carried(const Model& model) { return model.carriers.size() == model.bodies.size(); }

Field difference(Field to, const Field& from) {
  add_scaled(-1, from, to);
  return to;
}

double product_over(IndexRange rows, const Field& a, const Field& b) {
  double sum = 0;
  for (Index row = rows.begin; row < rows.end; ++row) sum += dot(a[row], b[row]);
  return sum;
}

}  // namespace

Queries::Queries(Potential& potential)
    : potential_(potential),
      graph_(potential),
      analytic_(potential,
                is_all_carried(potential.model()) ? HostHessian::Space::rigids : HostHessian::Space::full) {}

void Queries::invalidate() {
  is_factored_ = false;
  fusions_.clear();
  descent_ = {};
}

void Queries::serialise(Archive& archive) {
  archive(is_factored_, head_);
  analytic_.serialise(archive, is_factored_ && is_all_carried(potential_.model()));
  if (head_ == Head::corrector) return;
  archive(descent_.last_direction, descent_.last_update);
  const auto cells = Index(descent_.last_update.size());
  archive.expect(Index(descent_.last_direction.size()) == cells &&
                 (cells == 0 || cells == graph_.cell_count()));
}

void Queries::begin(Iterate& iterate) {
  const Model& model = potential_.model();
  iterate_ = &iterate;
  other_ = iterate;
  is_aimed_ = false;
  was_cut_ = true;
  is_factored_ = is_factored_ && is_all_carried(model);
  secants_.clear();
  deferred_from_.clear();
  descent_.queries = 0;
  while (fusions_.size() < model.carriers.size())
    fusions_.emplace_back(model, model.carriers[fusions_.size()], potential_.inertia.free);
}

void Queries::find_direction() {
  if (std::exchange(is_aimed_, true)) return;
  if (std::exchange(was_cut_, false)) ease_tight_gaps(potential_, *iterate_, other_);
  potential_.lag_friction(friction_lag(descent_.queries), *iterate_);
  stepped_ = iterate_->position;
  is_factored_ = (is_factored_ || analytic_.factor(stepped_, Curvature::isotropic)) &&
                 analytic_.find_direction(*iterate_, constraint_rounds);
  if (is_factored_) analytic_.move(iterate_->position, analytic_.best_fraction(), stepped_);
}

void Queries::measure_products() {
  const Field step = difference(stepped_, iterate_->position), &gradient = iterate_->gradient;
  descent_.products.clear();
  for (const Carrier& carrier : potential_.model().carriers) {
    const IndexRange corners = carrier.corners;
    Descent::Products& products = descent_.products.emplace_back();
    products.p_g = product_over(corners, step, gradient);
    for (Index corner = corners.begin; corner < corners.end; ++corner)
      products.p_inertia_p += potential_.inertia.stiffness[corner] * squared_norm(step[corner]);
    if (secants_.empty()) continue;
    const auto& [update, change] = secants_.front();
    products.p_y = product_over(corners, step, change);
    products.s_g = product_over(corners, update, gradient);
    products.s_y = product_over(corners, update, change);
  }
}

const Features& Queries::observe(Head head, int world_edges) {
  find_direction();
  measure_products();
  // Only a head with a cap remembers across steps.
  if (std::exchange(head_, head) != head || (head == Head::corrector && descent_.queries == 0)) {
    descent_.last_direction.clear();
    descent_.last_update.clear();
  }
  descent_.direction = graph_.modes_of_all(difference(stepped_, iterate_->position));
  for (std::size_t index = 0; index < fusions_.size() && head == Head::published; ++index) {
    const auto own =
        std::span(descent_.direction).subspan(graph_.cells_of(index).begin, graph_.cells_of(index).size());
    fusions_[index].project(iterate_->gradient, own);
    const double unit = graph_.material_of(index).mu * potential_.model().carriers[index].cell_volume();
    for (Modes& modes : own) {
      for (Vec3& mode : modes) mode = mode / unit;
    }
  }
  graph_.observe(iterate_->position, descent_, world_edges);
  return graph_.features();
}

// The analytic step has the joint step of the centroids within it. A head with a cap takes it apart from
// that.
void Queries::shift_centroids(Field& move) const {
  const Field steps = centroid_step(potential_, *iterate_);
  for (const Carrier& carrier : potential_.model().carriers) {
    const Index part = potential_.topology().part_of[carrier.corners.begin];
    Vec3 mean;
    for (Index vertex = carrier.vertices.begin; vertex < carrier.vertices.end; ++vertex)
      mean += potential_.model().mass[vertex] / potential_.part_masses()[part] * move[vertex];
    for (Index corner = carrier.corners.begin; corner < carrier.corners.end; ++corner)
      move[corner] += times(potential_.free_axes()[part], steps[part] - mean);
  }
}

void Queries::propose(const Table& output) {
  Field move = difference(stepped_, iterate_->position);
  if (head_ != Head::corrector) shift_centroids(move);
  trial_ = stepped_;
  std::vector<Modes> changes;
  for (std::size_t index = 0; index < fusions_.size(); ++index) {
    const IndexRange cells = graph_.cells_of(index), corners = potential_.model().carriers[index].corners;
    const double unit = head_ == Head::corrector ? graph_.sizes()[index] : 1;
    changes.resize(cells.size());
    for (Index cell = cells.begin; cell < cells.end; ++cell) {
      const float* local = output[cell];
      for (Vec3& mode : changes[cell - cells.begin]) {
        mode = unit * (graph_.frames()[cell] * Vec3{local[0], local[1], local[2]});
        local += 3;
      }
    }
    fusions_[index].fuse(changes, move);
    for (Index corner = corners.begin; corner < corners.end; ++corner)
      trial_[corner] = iterate_->position[corner] + move[corner];
  }
  potential_.dofs().prolong(trial_);
}

// Contact acts through its constraints, which have an energy beyond any gap.
Iterate Queries::unguarded_trial() {
  Iterate there{trial_};
  potential_.evaluate_unfiltered(there);
  for (const Constraint& constraint : potential_.filter() != nullptr
                                          ? contact_of(potential_.filter())->constraints()
                                          : std::span<const Constraint>()) {
    const Response response = constraint.respond<false>(constraint.offset_at(there.position));
    there.energy.total += response.energy;
    for (int i = 0; i < constraint.count; ++i)
      there.gradient[constraint.vertices[i]] += constraint.weights[i] * response.gradient;
  }
  potential_.dofs().restrict(there.gradient);
  return there;
}

Attempt Queries::weigh(double anchor_penalty) {
  const Model& model = potential_.model();
  Iterate there = unguarded_trial();
  Field anchor = trial_;
  if (anchor_penalty > 0) potential_.filter_step(last_safe(), anchor, FilterScope::points);

  const Field move = difference(trial_, iterate_->position), cut = difference(trial_, anchor);
  Attempt attempt{
      std::vector<Modes>(graph_.cell_count()), {}, {}, iterate_->energy.total, there.energy.total, 0};
  for (std::size_t index = 0; index < fusions_.size(); ++index) {
    const Carrier& carrier = model.carriers[index];
    const IndexRange corners = carrier.corners, cells = graph_.cells_of(index);
    const double spring = anchor_penalty * graph_.material_of(index).mu * carrier.spacing();
    const double penalty = spring / 2 * product_over(corners, cut, cut);
    attempt.rise.push_back(
        (product_over(corners, iterate_->gradient, move) + product_over(corners, there.gradient, move)) / 2 +
        penalty);
    attempt.promise.push_back(std::max(-descent_.products[index].p_g, 0.0));
    for (Index corner = corners.begin; corner < corners.end; ++corner)
      there.gradient[corner] += spring * cut[corner];
    fusions_[index].project(there.gradient, std::span(attempt.slopes).subspan(cells.begin, cells.size()));
    const double unit = head_ == Head::corrector ? graph_.sizes()[index] : 1;
    for (Index cell = cells.begin; cell < cells.end; ++cell) {
      for (Vec3& slope : attempt.slopes[cell]) slope = unit * (transposed(graph_.frames()[cell]) * slope);
    }
    const double mass = potential_.part_masses()[potential_.topology().part_of[corners.begin]];
    const double of_flight = mass * squared_norm(model.gravity / potential_.inverse_dt()) / 2;
    attempt.before += of_flight;
    attempt.after += of_flight + penalty;
    attempt.floor += mass * norm(model.gravity) * carrier.spacing();
  }
  attempt.floor = std::max(attempt.floor, 1e3 * potential_.rounding_of(*iterate_));
  return attempt;
}

// Whether `other_`, once it is filtered, lies lower.
bool Queries::tries(FilterScope scope) {
  potential_.evaluate_unfiltered(other_);
  if (potential_.is_clearly_above(other_, *iterate_)) return false;  // and contact only adds to that
  if (potential_.filter_step(iterate_->position, other_.position, scope) < 1) {
    was_cut_ = true;
    potential_.evaluate_unfiltered(other_);
  }
  potential_.add_contact(other_);
  return potential_.rise(*iterate_, other_) < 0;
}

// True if the whole way would do.
bool Queries::descend_to(const Field& goal) {
  other_.position = goal;
  bool is_lower = tries(FilterScope::points);
  const bool is_whole = is_lower;
  const Field move = is_whole ? Field() : difference(goal, iterate_->position);
  for (int halving = was_cut_ ? 0 : 1; !is_lower && halving < 20; ++halving) {
    other_.position = iterate_->position;
    add_scaled(std::ldexp(1.0, -halving), move, other_.position);
    is_lower = tries(FilterScope::all);
  }
  advance(is_lower);
  return is_whole;
}

void Queries::advance(bool has_moved) {
  if (has_moved) {
    std::swap(*iterate_, other_);
  } else {
    other_ = *iterate_;
    if (potential_.filter() != nullptr) potential_.filter()->drop_impacts();
  }
  potential_.update_lagged(*iterate_);
  remember();
}

void Queries::remember() {
  Field change = difference(iterate_->gradient, other_.gradient);
  for (std::size_t i = 0; i < change.size(); ++i) change[i] = times(potential_.inertia.free[i], change[i]);
  secants_.emplace_front(difference(iterate_->position, other_.position), std::move(change));
  secants_.resize(std::min(secants_.size(), remembered_secants));
  descent_.last_direction = std::exchange(descent_.direction, {});
  descent_.last_update =
      descent_.last_direction.empty() ? std::vector<Modes>() : graph_.modes_of_all(secants_.front().first);
  ++descent_.queries;
  is_aimed_ = false;
}

bool Queries::accept(bool falls_back, bool is_guarded) {
  other_.position = trial_;
  if (!falls_back) {
    was_cut_ = is_guarded && potential_.filter_step(last_safe(), other_.position, FilterScope::points) < 1;
    deferred_from_.clear();
    potential_.evaluate(other_);
  } else if (!tries(FilterScope::points)) {
    descend_to(stepped_);
    return false;
  }
  advance(true);
  return true;
}

void Queries::defer() {
  if (!is_deferred()) deferred_from_ = iterate_->position;
  other_ = std::exchange(*iterate_, unguarded_trial());
  remember();
}

bool Queries::take(const Network& network) {
  const Features& features = observe(network.head(), network.world_edges());
  if (std::exchange(encoded_for_, &network) != &network) surface_ = network.encode_surface(features);
  propose(network.infer(features, surface_));
  return accept(true);
}

bool Queries::take_analytic() {
  find_direction();
  return descend_to(stepped_);
}

bool Queries::take_lbfgs() {
  std::erase_if(secants_, [](const auto& secant) { return !(dot_product(secant.first, secant.second) > 0); });
  if (secants_.empty() || !is_factored_ || !analytic_.linearise(iterate_->position)) return take_analytic();
  Field load = iterate_->gradient, move;
  std::vector<double> shares;
  for (const auto& [update, change] : secants_) {
    shares.push_back(dot_product(update, load) / dot_product(update, change));
    add_scaled(-shares.back(), change, load);
  }
  const auto& [last_update, last_change] = secants_.front();
  analytic_.solve(last_change, move);
  const double scale = dot_product(last_update, last_change) / dot_product(move, last_change);
  for (Vec3& one : load) one = scale * one;
  analytic_.solve(load, move);
  for (std::size_t i = secants_.size(); i-- > 0;) {
    const auto& [update, change] = secants_[i];
    add_scaled(shares[i] - dot_product(change, move) / dot_product(update, change), update, move);
  }
  return descend_to(difference(iterate_->position, move));
}

void Queries::disturb(const Field& noise) {
  other_.position = iterate_->position;
  for (const Carrier& carrier : potential_.model().carriers) {
    for (Index corner = carrier.corners.begin; corner < carrier.corners.end; ++corner)
      other_.position[corner] += times(potential_.inertia.free[corner], noise[corner]);
  }
  potential_.filter_step(iterate_->position, other_.position, FilterScope::points);
  potential_.evaluate(other_);
  potential_.update_lagged(*iterate_ = other_);
}

double Queries::imbalance(const Field* position) {
  Iterate elsewhere;
  if (position != nullptr) potential_.evaluate(elsewhere = {*position});
  const Field& gradient = (position != nullptr ? elsewhere : *iterate_).gradient;
  return std::sqrt(parallel_total(gradient.size(), [&](std::size_t i) {
    return squared_norm(times(potential_.inertia.free[i], gradient[i]));
  }));
}

}  // namespace lissom
