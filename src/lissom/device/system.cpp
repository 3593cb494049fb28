#include "lissom/device/system.hpp"

#include "lissom/base/error.hpp"
#include "lissom/device/system_kernels.hpp"

namespace lissom::device {

System::System(const Model& model, const Topology& topology, Tets& tets)
    : model_(model), topology_(topology), tets_(tets), count_(model.rest.size()) {
  for (Index vertex = 0; vertex < Index(count_); ++vertex) {
    const bool has_tets = !topology.tets_at[vertex].empty();
    for (const Index other : topology.neighbours[vertex]) {
      if (other != vertex && (!has_tets || topology.tets_at[other].empty())) continue;
      pattern_.items.push_back(other);
      if (has_tets && topology.rigid_of[vertex] >= 0) embedded_places_.push_back({vertex, other});
    }
    pattern_.end_list();
  }
  own_.set_pattern(pattern_);
  rough_.resize(own_.numbers.size());
  rows_.assign(owners_of(pattern_));
  places_.assign(embedded_places_);
  embedded_.resize(embedded_places_.size());
  diagonal_.resize(count_);
  if (model.tets.empty()) fill(diagonal_, Mat3());
  for (Buffer<Vec3>* buffer : {&solution_, &residual_, &move_, &direction_, &change_}) buffer->resize(count_);
}

Operator System::matrix() const { return {{own_, hosted_}, {{own_.pattern, {rough_}}, hosted_}, axes_}; }

void System::assemble(const Field& position, Curvature curvature, const InertiaTerm& inertia) {
  axes_.assign(count_, [&](Axes* axes) {
    parallel_for(count_, light_grain, [&](std::size_t i) {
      const Vec3& free = inertia.free[i];
      axes[i].bits =
          is_embedded(model_, topology_, Index(i)) ? 0 : std::uint8_t(free.x + 2 * free.y + 4 * free.z);
    });
  });
  inertia_.assign(inertia.stiffness);
  position_ = &position;
  is_exact_ = curvature == Curvature::exact;
  if (!model_.tets.empty()) {
    const BlockGatherer gather = tets_.linearise(position, curvature);
    for_each(rows_.size(),
             AssembleBlocks{gather, own_.pattern, rows_, axes_, own_.blocks(), {rough_}, diagonal_});
    for_each(places_.size(), AssemblePlaces{gather, places_, embedded_});
    embedded_.copy_to(embedded_blocks_);
  }
  set_lm_damping(0);
}

void System::add_embedded_rows(BlockMatrix& hessian) const {
  for (std::size_t i = 0; i < embedded_places_.size(); ++i) {
    const auto [row, column] = embedded_places_[i];
    hessian(row, column) += embedded_blocks_[i];
    if (topology_.rigid_of[column] < 0) hessian(column, row) += transposed(embedded_blocks_[i]);
  }
}

void System::set_lm_damping(double weight) {
  if (grid_) grid_->outdate();
  for_each(count_, AddInertia{own_.pattern, axes_, diagonal_, inertia_, 1 + weight, own_.blocks(), {rough_}});
}

void System::set_pattern(const Lists& hosted) {
  hosted_pattern_ = hosted;
  hosted_.set_pattern(hosted);
  is_planned_ = false;
}

// The grid's cells lock on a film. To plan the whole factor of a large mesh takes long, and is seldom needed.
void System::choose_level() {
  const bool is_filmy = has_films(model_);
  is_whole_planned_ = is_filmy || count_ <= tuning::most_planned_vertices;
  if (is_whole_planned_) whole_.plan(pattern_, hosted_pattern_);
  if (!is_whole_planned_ || (!is_filmy && whole_.factoring_cost() > tuning::cheap_factoring)) {
    grid_ = std::make_unique<TwoGrid>(model_, topology_, pattern_);
    grid_->set_hosted_pattern(hosted_pattern_);
  }
  has_level_ = is_planned_ = true;
}

double System::factoring_cost() const { return grid_ ? grid_->factoring_cost() : whole_.factoring_cost(); }

double System::iteration_cost() const {
  return grid_ ? grid_->iteration_cost() : whole_.solving_cost() + cost_of(12, 80.0 * double(rows_.size()));
}

bool System::factor(const BlockMatrix& hosted, std::span<const double> shifts, bool is_stiff) {
  if (!has_level_) choose_level();
  if (const Field* position = std::exchange(position_, nullptr); position != nullptr && grid_)
    grid_->move_to(*position);
  hosted_.set_blocks(hosted);
  hosted_blocks_ = &hosted;
  shifts_.assign(shifts.begin(), shifts.end());
  is_stiff_ = is_stiff;
  is_new_ = false;
  const double worth = grid_ ? 0 : is_stiff ? tuning::stiff_iterations : tuning::stale_iterations;
  if (!is_factored_ || excess_ >= factoring_cost() || factoring_cost() < worth * iteration_cost() ||
      (is_stiff && renews_.holds()))
    return renew();
  if (grid_) grid_->follow(matrix());
  return true;
}

bool System::renew() {
  is_factored_ = false;
  if (!is_planned_)
    grid_ ? grid_->set_hosted_pattern(hosted_pattern_) : whole_.plan(pattern_, hosted_pattern_);
  is_planned_ = true;
  if (grid_) grid_->project(matrix(), *hosted_blocks_);
  is_new_ = true;
  excess_ = 0;
  return is_factored_ = std::any_of(shifts_.begin(), shifts_.end(), [&](double shift) {
           return grid_ ? grid_->factor(shift) : whole_.factor(matrix().exact, shift);
         });
}

// Counts one more iteration on the two grids. Until the whole factor is planned, it is taken for the coarse
// one of a thin body, scaled up.
bool System::whole_would_pay() {
  const double ratio = double(count_) / grid_->node_count();
  const Multifrontal& coarse = grid_->coarse_factor();
  const double factoring = is_whole_planned_ ? whole_.factoring_cost() : ratio * coarse.factoring_cost(),
               solving = is_whole_planned_ ? whole_.solving_cost() : std::sqrt(ratio) * coarse.solving_cost();
  const double solve_on_whole =
      is_stiff_ ? factoring - grid_->factoring_cost()
                : tuning::free_factorings * factoring + tuning::stale_iterations * solving;
  if (iterations_ * iteration_cost() > solve_on_whole || 2 * iterations_ > tuning::most_linear_iterations)
    overspent_ += iteration_cost();
  if (overspent_ < factoring + (is_whole_planned_ ? 0 : tuning::planning_cost * double(rows_.size())))
    return false;
  overspent_ = 0;
  whole_.plan(pattern_, hosted_pattern_);
  if (!std::exchange(is_whole_planned_, true)) return false;
  try {
    whole_.upload();
  } catch (const DeviceError&) {
    whole_ = {};
    whole_fits_ = false;
  }
  return whole_fits_;
}

// Whether a better preconditioner would by now have paid for itself. It may change the level.
bool System::is_overdue() {
  if (grid_ && whole_fits_ && whole_would_pay()) {
    grid_.reset();
    return true;
  }
  if (is_new_ || iterations_ <= allowance_) return false;
  excess_ += iteration_cost();
  return (iterations_ - allowance_) * iteration_cost() >= factoring_cost();
}

// Goes on from the solution and its residual. `goal` is the size to reach, or negative until that is known.
System::Outcome System::iterate(double accuracy, double& goal) {
  if (goal < 0) {
    totals_.sum(size_slot, count_, Magnitude{residual_});
    goal = accuracy * totals_.read()[size_slot];
    if (!(goal > 0)) return Outcome::solved;
  }
  double work = 0;
  for (int made = 0; iterations_ < tuning::most_linear_iterations; ++made) {
    poll_interrupt();
    const int now = made % 2;
    grid_ ? grid_->apply(matrix(), residual_, move_) : whole_.solve(residual_, move_);
    totals_.sum(now, count_, Dot{residual_, move_});
    for_each(count_, Conjugate{totals_, now, made == 0, move_, direction_});
    for_each_sum(count_, Multiply{matrix().exact, direction_, change_});
    totals_.sum(curvature_slot, count_, Dot{direction_, change_});
    totals_.sum(size_slot, count_, Advance{totals_, now, direction_, change_, solution_, residual_});
    const std::vector<double>& totals = totals_.read();
    ++iterations_;
    if (!(totals[now] > 0 && totals[curvature_slot] > 0)) return Outcome::indefinite;
    // A small force can hide a large error in a soft mode, which the work of the last move shows.
    const double gain = totals[now] * totals[now] / totals[curvature_slot];
    work += gain;
    if (totals[size_slot] <= goal && (gain <= accuracy * work || totals[size_slot] <= accuracy * goal)) break;
    if (is_overdue()) return Outcome::slow;
  }
  return Outcome::solved;
}

bool System::solve(Field& vector, double accuracy) {
  if (!is_factored_) return false;
  const double digits = -std::log10(accuracy);
  const bool was_new = is_new_;
  allowance_ = grid_ ? tuning::usual_margin * usual_pace_ * digits + 1 : 1;
  iterations_ = 0;
  residual_.assign(vector);
  fill(solution_, Vec3());
  for (double goal = -1;;) {
    if (!grid_ && is_new_) {
      if (iterations_ > 0) residual_.assign(vector);
      whole_.solve(residual_, solution_);
      break;
    }
    const Outcome outcome = iterate(accuracy, goal);
    if (is_stiff_ && !is_new_) outcome == Outcome::solved ? renews_.succeeded() : renews_.failed();
    if (outcome == Outcome::solved) break;
    if (outcome == Outcome::indefinite && is_new_) {
      // In a positive matrix that is rounding along a free motion, and what has been found leads downhill.
      if (is_exact_ || iterations_ == 1) return false;
      break;
    }
    if (!renew()) return false;
  }
  if (was_new && grid_) usual_pace_ = iterations_ / digits;
  solution_.copy_to(vector);
  return true;
}

void System::add_product(const Field& vector, Field& product) {
  direction_.assign(vector);
  for_each_sum(count_, Multiply{{own_, {}}, direction_, change_});
  change_.lend([&](const Vec3* own) {
    parallel_for(count_, light_grain, [&](std::size_t i) { product[i] += own[i]; });
  });
}

}  // namespace lissom::device
