#include "lissom/solve/sweep/sweep.hpp"

#include <bit>

#include "lissom/energy/laws.hpp"
#include "lissom/math/threads.hpp"

namespace lissom {
namespace {

// Fewer vertices than this are done sooner than another thread can be told of them.
constexpr std::size_t vertex_grain = 192;

}  // namespace

template <class Real>
Sweep<Real>::Sweep(const Model& model, const Topology& topology, InstructionSet set, bool has_tets)
    : kernels_(with_instruction_set(
          set, [&](auto chosen) { return sweep_kernels<chosen(), Real>(has_films(model)); })),
      layout_(model, topology, kernels_.lanes, has_tets),
      position_(4 * layout_.vertex_in.size()),
      inertia_packs_(InertiaPacks::count * layout_.vertex_in.size()),
      block_of_(layout_.batch_count(), -1) {
  if (std::ranges::any_of(layout_.strips, &Strip::viscous)) start_.resize(position_.size());
}

template <class Real>
SweepArrays<Real> Sweep<Real>::arrays() {
  return {position_.data(),
          start_.data(),
          inertia_packs_.data(),
          layout_.first_strip.data(),
          layout_.strips.data(),
          layout_.neighbours.data(),
          layout_.coefficients.data(),
          inverse_dt_,
          relaxation_,
          step_sizes_.data(),
          int(step_sizes_.size()),
          block_of_.data(),
          blocks_.data(),
          nullptr};
}

template <class Real>
void Sweep<Real>::set_inertia_vectors(int first_pack, const Field& values) {
  const std::size_t lanes = kernels_.lanes;
  parallel_for(layout_.batch_count(), light_grain / lanes, [&](std::size_t batch) {
    Real* const packs = inertia_packs_.data() + (batch * InertiaPacks::count + first_pack) * lanes;
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const Index vertex = layout_.vertex_in[batch * lanes + lane];
      if (vertex < 0) continue;
      const Vec3 value = values[vertex];
      for (int axis = 0; axis < 3; ++axis) packs[axis * lanes + lane] = Real(value[axis]);
    }
  });
}

template <class Real>
void Sweep<Real>::begin_step(const InertiaTerm& inertia, const Field& start, double inverse_dt) {
  if (std::is_same_v<Real, float>) {
    const Bounds bounds = bounds_of(inertia.target);
    origin_ = 0.5 * (bounds.min + bounds.max);
  }
  inverse_dt_ = Real(inverse_dt);
  // In one pass, since a batch's vertices lie far apart.
  const std::size_t lanes = kernels_.lanes;
  parallel_for(layout_.batch_count(), light_grain / lanes, [&](std::size_t batch) {
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const Index vertex = layout_.vertex_in[batch * lanes + lane];
      if (vertex < 0) continue;
      Real* const packs = inertia_packs_.data() + batch * InertiaPacks::count * lanes + lane;
      const auto set = [&](int first_pack, const Vec3& value) {
        for (int axis = 0; axis < 3; ++axis) packs[(first_pack + axis) * lanes] = Real(value[axis]);
      };
      packs[InertiaPacks::stiffness * lanes] = Real(inertia.stiffness[vertex]);
      set(InertiaPacks::target, inertia.target[vertex] - origin_);
      set(InertiaPacks::force, inertia.force[vertex]);
      set(InertiaPacks::free, inertia.free[vertex]);
    }
  });
  if (!start_.empty()) pack(start, start_);
}

template <class Real>
void Sweep<Real>::set_forces(const Field& force) {
  set_inertia_vectors(InertiaPacks::force, force);
}

template <class Real>
void Sweep<Real>::set_stiffness(std::span<const double> stiffness) {
  const std::size_t lanes = kernels_.lanes;
  parallel_for(layout_.batch_count(), light_grain / lanes, [&](std::size_t batch) {
    Real* const pack =
        inertia_packs_.data() + (batch * InertiaPacks::count + InertiaPacks::stiffness) * lanes;
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const Index vertex = layout_.vertex_in[batch * lanes + lane];
      if (vertex >= 0) pack[lane] = Real(stiffness[vertex]);
    }
  });
}

template <class Real>
void Sweep<Real>::set_step_sizes(std::span<const double> sizes) {
  step_sizes_.assign(sizes.begin(), sizes.end());
  std::ranges::sort(step_sizes_, std::greater());
}

template <class Real>
void Sweep<Real>::pack(const Field& position, AlignedVector<Real>& points) const {
  parallel_for(position.size(), light_grain, [&](std::size_t vertex) {
    Real* const point = points.data() + std::size_t{4} * layout_.lane_of[vertex];
    const Vec3 value = position[vertex] - origin_;
    for (int axis = 0; axis < 3; ++axis) point[axis] = Real(value[axis]);
  });
}

template <class Real>
void Sweep<Real>::load(const Field& position) {
  pack(position, position_);
  has_factors_ = false;
}

template <class Real>
void Sweep<Real>::store(const Field& free, Field& position) const {
  parallel_for(position.size(), light_grain, [&](std::size_t vertex) {
    const Real* const point = position_.data() + std::size_t{4} * layout_.lane_of[vertex];
    for (int axis = 0; axis < 3; ++axis) {
      if (free[vertex][axis] != 0) position[vertex][axis] = origin_[axis] + point[axis];
    }
  });
}

template <class Real>
void Sweep<Real>::set_constrained(ConstrainedVertices* constrained) {
  if (constrained_ != nullptr) std::ranges::fill(block_of_, -1);
  constrained_ = constrained;
  if (constrained == nullptr) return;
  std::vector<Index> colours;
  std::int32_t blocks = 0;
  for (const Index vertex : constrained->vertices()) {
    const std::size_t batch = layout_.lane_of[vertex] / kernels_.lanes;
    if (block_of_[batch] < 0) block_of_[batch] = blocks++;
    colours.push_back(
        Index(std::ranges::upper_bound(layout_.first_batch, batch) - layout_.first_batch.begin()) - 1);
  }
  constrained_by_colour_ = Lists::by_label(Index(layout_.first_batch.size()) - 1, colours);
  blocks_.resize(std::size_t(blocks) * block_packs * kernels_.lanes);
}

// In turn, since a constraint may join vertices of one colour.
template <class Real>
void Sweep<Real>::move_constrained(std::size_t colour) {
  const std::size_t lanes = kernels_.lanes;
  for (const Index index : constrained_by_colour_[Index(colour)]) {
    const std::size_t lane = layout_.lane_of[constrained_->vertices()[index]];
    const Real* const block = blocks_.data() + block_of_[lane / lanes] * block_packs * lanes + lane % lanes;
    const auto at = [&](int pack) { return double(block[pack * lanes]); };
    const Vec3 moved = constrained_->move(
        index, {at(0), at(1), at(2)}, {{at(3), at(6), at(7)}, {at(6), at(4), at(8)}, {at(7), at(8), at(5)}});
    for (int axis = 0; axis < 3; ++axis) position_[4 * lane + axis] = Real(moved[axis] - origin_[axis]);
  }
}

template <class Real>
void Sweep<Real>::relax() {
  SweepArrays<Real> view = arrays();
  const bool keeps =
      keeps_hessians_ && kernels_.relax_again != nullptr && constrained_ == nullptr && step_sizes_.empty();
  if (keeps) {
    factors_.resize(factor_packs * layout_.vertex_in.size());
    view.factors = factors_.data();
  }
  const auto kernel = keeps && has_factors_ ? kernels_.relax_again : kernels_.relax;
  has_factors_ = keeps;
  // A damped vertex is about four times the work.
  const std::size_t grain = vertex_grain / (start_.empty() ? 1 : 4) / kernels_.lanes;
  for (std::size_t colour = 0; colour + 1 < layout_.first_batch.size(); ++colour) {
    const std::size_t first = layout_.first_batch[colour];
    parallel_ranges(layout_.first_batch[colour + 1] - first, grain,
                    [&](std::size_t begin, std::size_t end) { kernel(view, first + begin, first + end); });
    if (constrained_ != nullptr) move_constrained(colour);
  }
}

template <class Real>
EnergySums Sweep<Real>::evaluate(Field& gradient) {
  gradient_.resize(position_.size());
  gradient.resize(layout_.lane_of.size());
  const SweepArrays<Real> view = arrays();
  // A slice is the same fraction of every colour, so a thread meets the vertices that it has just moved.
  const std::size_t slices = std::min<std::size_t>(64, std::bit_floor(gradient.size() / vertex_grain + 1));
  std::vector<EnergySums> sums(slices);
  parallel_for(slices, 1, [&](std::size_t slice) {
    EnergySums sum;
    for (std::size_t colour = 0; colour + 1 < layout_.first_batch.size(); ++colour) {
      const std::size_t first = layout_.first_batch[colour], count = layout_.first_batch[colour + 1] - first;
      sum += kernels_.evaluate(view, first + count * slice / slices, first + count * (slice + 1) / slices,
                               gradient_.data());
    }
    sums[slice] = sum;
  });
  parallel_for(gradient.size(), light_grain, [&](std::size_t vertex) {
    const Real* const point = gradient_.data() + std::size_t{4} * layout_.lane_of[vertex];
    gradient[vertex] = {point[0], point[1], point[2]};
  });
  EnergySums total;
  for (const EnergySums& sum : sums) total += sum;
  return total;
}

template class Sweep<double>;
template class Sweep<float>;

}  // namespace lissom
