#include "lissom/solve/constrained_factor.hpp"

#include <utility>

#include "lissom/base/archive.hpp"

namespace lissom {
namespace {

// Whether lists are empty, or else a symmetric pattern that includes `narrow`.
bool widens(const Lists& wide, const Lists& narrow) {
  if (wide.first.empty() || wide.first[0] != 0 || wide.first.back() != wide.items.size() ||
      !std::ranges::is_sorted(wide.first) || (wide.size() != 0 && wide.size() != narrow.size()))
    return false;
  for (Index row = 0; row < wide.size(); ++row) {
    const std::span<const Index> columns = wide[row];
    const auto is_mirrored = [&](Index column) {
      return column >= 0 && column < wide.size() && std::ranges::binary_search(wide[column], row);
    };
    if (std::ranges::adjacent_find(columns, std::greater_equal()) != columns.end() ||
        !std::ranges::includes(columns, narrow[row]) || !std::ranges::all_of(columns, is_mirrored))
      return false;
  }
  return true;
}

Lists union_of(const Lists& one, const Lists& other) {
  Lists both;
  both.items.resize(one.items.size() + other.items.size());
  for (Index row = 0; row < one.size(); ++row) {
    const auto end = std::ranges::set_union(one[row], other[row], both.items.begin() + both.first.back()).out;
    both.first.push_back(end - both.items.begin());
  }
  both.items.resize(both.first.back());
  return both;
}

bool is_order_of(std::vector<Index> order, Index count) {
  if (Index(order.size()) != count) return false;
  keep_distinct(order);
  return Index(order.size()) == count && count > 0 && order.front() == 0 && order.back() == count - 1;
}

void serialise_matrix(Archive& archive, const Lists& pattern, std::optional<BlockMatrix>& matrix) {
  if (archive.is_reading()) matrix.emplace(pattern);
  archive.block(std::span(matrix.value().row(0), pattern.items.size()));
}

}  // namespace

ConstrainedFactor::ConstrainedFactor(const Potential& potential, const Lists& pattern, Ordering ordering)
    : potential_(potential), smooth_pattern_(pattern), ordering_(ordering), cholesky_(pattern) {}

ConstrainedFactor::ConstrainedFactor(const Potential& potential, const Lists& pattern, DeviceSystem& device)
    : potential_(potential),
      smooth_pattern_(pattern),
      ordering_(Ordering::dissection),
      cholesky_(Lists(), std::vector<Index>()),
      device_(&device) {
  device.set_pattern(pattern);
}

bool ConstrainedFactor::solve(Field& vector) {
  if (device_ != nullptr) return device_->solve(vector, accuracy);
  cholesky_.solve(vector);
  return true;
}

void ConstrainedFactor::add_smooth_product(const Field& vector, Field& product) const {
  smooth().add_product(vector, product);
  if (device_ != nullptr) device_->add_product(vector, product);
}

BlockMatrix ConstrainedFactor::recycle_smooth() {
  if (!smooth_) return BlockMatrix(smooth_pattern_);
  smooth_->clear();
  return *std::exchange(smooth_, std::nullopt);
}

void ConstrainedFactor::replan() {
  last_needed_ = pattern_ = smooth_pattern_;
  constrained_.reset();
  factored_.clear();
  is_planned_ = false;
}

std::vector<ConstrainedFactor::NodeStiffness> ConstrainedFactor::stiffness_of(
    const ConstraintMap& map, std::span<const Response> responses) const {
  if (responses.empty()) return {};
  std::vector<Index> stiff(responses.size() + 1), place_of(smooth_pattern_.size(), -1);
  std::size_t count = 0;
  for (std::size_t constraint = 0; constraint < responses.size(); ++constraint) {
    stiff[count] = Index(constraint);
    count += std::size_t(trace(responses[constraint].hessian) != 0);
  }
  stiff.resize(count);
  for (const Index constraint : stiff) {
    for (const ConstraintMap::Entry& entry : map[constraint]) place_of[entry.node] = entry.vertex;  // for now
  }
  std::vector<NodeStiffness> nodes(place_of.size() - std::ranges::count(place_of, -1));
  for (Index node = 0, place = 0; node < Index(place_of.size()); ++node) {
    if (place_of[node] < 0) continue;
    nodes[place].node = node;
    nodes[place].part = potential_.topology().part_of[place_of[node]];
    place_of[node] = place++;
  }
  const std::span<const Constraint> constraints = potential_.constraints();
  for (const Index constraint : stiff) {
    const Mat3& hessian = responses[constraint].hessian;
    const Vec3 normal = constraints[constraint].normal, pushed = hessian * normal;
    const Mat3 along = outer(pushed, normal), across = hessian - along;
    for (const auto [node, vertex, block, weight] : map[constraint]) {
      std::array<Mat3, 2>& sums = nodes[place_of[node]].blocks;
      if (block == nullptr) {
        sums[0] += weight * weight * along;
        sums[1] += weight * weight * across;
        continue;
      }
      const Mat3 back = transposed(*block);
      sums[0] += outer(back * pushed, back * normal);
      sums[1] += back * across * *block;
    }
  }
  return nodes;
}

bool ConstrainedFactor::differs_much(std::span<const NodeStiffness> now) const {
  if (now.empty() && factored_.empty()) return false;
  struct Sums {
    double change = 0, common = 0;
  };
  std::vector<std::array<Sums, 2>> parts(potential_.topology().parts.size());
  const NodeStiffness none{std::numeric_limits<Index>::max()};
  auto next = now.begin();
  for (auto old = factored_.begin(); old != factored_.end() || next != now.end();) {
    const Index node =
        std::min((old == factored_.end() ? none : *old).node, (next == now.end() ? none : *next).node);
    const NodeStiffness& before = old != factored_.end() && old->node == node ? *old++ : none;
    const NodeStiffness& after = next != now.end() && next->node == node ? *next++ : none;
    for (int kind = 0; kind < 2; ++kind) {
      Sums& sums = parts[&before == &none ? after.part : before.part][kind];
      sums.change += std::sqrt(squared_norm(after.blocks[kind] - before.blocks[kind]));
      sums.common += std::sqrt(std::min(squared_norm(after.blocks[kind]), squared_norm(before.blocks[kind])));
    }
  }
  // Beside the constraints themselves, what resists a part's softest motion is its inertia.
  const double stale =
      potential_.model().contact.is_exact() ? tuning::stale_steep_stiffness : tuning::stale_stiffness;
  for (std::size_t part = 0; part < parts.size(); ++part) {
    const double inertia = potential_.part_masses()[part] * potential_.per_mass();
    for (const Sums& sums : parts[part]) {
      if (sums.change > stale * (sums.common + tuning::stale_inertia * inertia)) return true;
    }
  }
  return false;
}

void ConstrainedFactor::add_constraints(const ConstraintMap& map, std::span<const Response> responses) {
  if (pattern_.size() == 0) last_needed_ = pattern_ = smooth_pattern_;
  const auto assemble = [&] {
    if (!constrained_) return map.add_hessians(responses, constrained_.emplace(pattern_, smooth()));
    parallel_for(is_smooth_new_ ? std::size_t(pattern_.size()) : factored_.size(), 128, [&](std::size_t i) {
      constrained_->copy_row(is_smooth_new_ ? Index(i) : factored_[i].node, smooth());
    });
    return map.add_hessians(responses, *constrained_);
  };
  const bool has_order = std::exchange(is_planned_, true);
  if (has_order && assemble()) return;
  // The blocks of the last constraints stay too, since contacts come and go.
  Lists needed = map.widen(smooth_pattern_, responses);
  pattern_ = union_of(needed, last_needed_);
  last_needed_ = std::move(needed);
  plan(has_order);
  constrained_.reset();
  assemble();
}

// The last order serves until its factor has grown. Dissecting a small mesh costs several factorings, but its
// order of least fill only half of one, so that is renewed sooner.
void ConstrainedFactor::plan(bool has_order) {
  if (device_ != nullptr) return device_->set_pattern(pattern_);
  if (!is_replanned_) ordered_multiplications_ = cholesky_.multiplications();
  is_replanned_ = true;
  const bool is_small = ordering_ == Ordering::dissection && ordered_multiplications_ < tuning::small_factor;
  if (has_order) {
    cholesky_.replan(pattern_, cholesky_.order());
    const double stale = is_small ? tuning::stale_small_order : tuning::stale_order;
    if (cholesky_.multiplications() <= stale * ordered_multiplications_) return;
  }
  cholesky_.replan(pattern_, order_of(pattern_, is_small ? Ordering::least_fill : ordering_));
  ordered_multiplications_ = cholesky_.multiplications();
}

bool ConstrainedFactor::factor(const ConstraintMap& map, std::span<const Response> responses,
                               std::vector<NodeStiffness> now, double largest_shift) {
  if (!responses.empty() || pattern_.size() > 0) add_constraints(map, responses);
  std::vector<Index> changed;
  for (const auto* nodes : {&factored_, &now}) {
    for (const NodeStiffness& one : *nodes) changed.push_back(one.node);
  }
  factored_ = std::move(now);
  const BlockMatrix& matrix = constrained_ ? *constrained_ : smooth();
  const bool is_all_new = std::exchange(is_smooth_new_, false);
  ++factorings_;
  if (least_shift > largest_shift) return false;
  const std::span shifts(std::ranges::lower_bound(tuning::shifts, least_shift),
                         std::ranges::upper_bound(tuning::shifts, largest_shift));
  if (device_ != nullptr) {
    if (least_shift > 0) device_->invalidate();  // iterations would take the shift out again
    const Model& model = potential_.model();
    return device_->factor(matrix, shifts, !changed.empty() || !model.rigids.empty() || has_films(model));
  }
  if (is_rough_) cholesky_.solve_roughly();
  return std::ranges::any_of(shifts, [&](double shift) {
    shift_ = shift;
    return is_all_new ? cholesky_.factor(matrix, shift) : cholesky_.refactor(matrix, shift, changed);
  });
}

bool ConstrainedFactor::factor(const ConstraintMap& map, std::span<const Response> responses,
                               double largest_shift) {
  return factor(map, responses, stiffness_of(map, responses), largest_shift);
}

bool ConstrainedFactor::refresh(const ConstraintMap& map, std::span<const Response> responses,
                                double largest_shift) {
  std::vector<NodeStiffness> now = stiffness_of(map, responses);
  // Joints are so stiff that the least turn of their rows would lock them.
  return (!is_smooth_new_ && !potential_.has_joints() && !differs_much(now)) ||
         factor(map, responses, std::move(now), largest_shift);
}

void ConstrainedFactor::serialise(Archive& archive, bool is_in_use) {
  archive(pattern_.first, pattern_.items, last_needed_.first, last_needed_.items, is_replanned_);
  std::vector<Index> order = is_replanned_ ? archive.exchange(cholesky_.order()) : std::vector<Index>();
  if (is_replanned_) archive(ordered_multiplications_);
  if (archive.is_reading()) {
    archive.expect(widens(pattern_, smooth_pattern_) && widens(last_needed_, smooth_pattern_) &&
                   pattern_.size() == last_needed_.size());
    is_planned_ = true;
    if (is_replanned_) {
      archive.expect(is_order_of(order, pattern_.size()));
      cholesky_.replan(pattern_, std::move(order));
    }
  }
  if (!is_in_use) return;
  archive(factored_, shift_);
  serialise_matrix(archive, smooth_pattern_, smooth_);
  if (pattern_.size() > 0) serialise_matrix(archive, pattern_, constrained_);
  if (!archive.is_reading()) return;
  archive.expect(std::ranges::all_of(factored_, [&](const NodeStiffness& one) {
    return one.node >= 0 && one.node < smooth_pattern_.size() && one.part >= 0 &&
           one.part < potential_.topology().parts.size();
  }));
  if (is_rough_) cholesky_.solve_roughly();
  cholesky_.factor(constrained_ ? *constrained_ : *smooth_, shift_);
  is_smooth_new_ = false;
}

}  // namespace lissom
