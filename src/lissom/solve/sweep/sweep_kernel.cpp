#include "lissom/solve/sweep/sweep_kernel.hpp"

#include <limits>

#include "lissom/solve/sweep/vertex_model.hpp"

namespace lissom {
namespace {

// A vertex's Hessian on its free axes as L D L^T: a determinant would overflow float32.
template <class P>
struct BlockFactor {
  Vector3<P> pivots;  ///< their reciprocals
  P y_on_x, z_on_x, z_on_y;

  LISSOM_INLINE Vector3<P> newton_step(const Vector3<P>& gradient, const Vector3<P>& free) const {
    const Vector3<P> force = -times(free, gradient);
    const P y_force = force.y - y_on_x * force.x;
    const P z = (force.z - z_on_x * force.x - z_on_y * y_force) * pivots.z;
    const P y = y_force * pivots.y - z_on_y * z;
    // Rounding can take a pivot of a sliver's block to zero or below; that vertex then stays.
    const auto regular = (pivots.y > P(0)) & (pivots.z > P(0));
    return {select(regular, force.x * pivots.x - y_on_x * y - z_on_x * z, P(0)), select(regular, y, P(0)),
            select(regular, z, P(0))};
  }
};

template <class Model, class P>
LISSOM_INLINE BlockFactor<P> factor_block(const Model& model, const Vector3<P>& free) {
  const auto diagonal = [&](const P& entry, const P& is_free) {
    return select(is_free > P(0), entry + model.isotropic, P(1));
  };
  const P xy = free.x * free.y * model.hessian.xy, xz = free.x * free.z * model.hessian.xz;
  const P first = P(1) / diagonal(model.hessian.xx, free.x);
  const P y_on_x = xy * first, z_on_x = xz * first;
  const P second = P(1) / (diagonal(model.hessian.yy, free.y) - y_on_x * xy);
  const P yz = free.y * free.z * model.hessian.yz - y_on_x * xz, z_on_y = yz * second;
  const P last = diagonal(model.hessian.zz, free.z) - z_on_x * xz - z_on_y * yz;
  return {{first, second, select(last > P(0), P(1) / last, P(0))}, y_on_x, z_on_x, z_on_y};
}

template <class Real>
LISSOM_INLINE void store_factor(const BlockFactor<Pack<Real>>& factor, Real* packs) {
  const Pack<Real> values[factor_packs]{factor.pivots.x, factor.pivots.y, factor.pivots.z,
                                        factor.y_on_x,   factor.z_on_x,   factor.z_on_y};
  for (int i = 0; i < factor_packs; ++i) store(packs + i * lanes<Real>, values[i]);
}

template <class Real>
LISSOM_INLINE BlockFactor<Pack<Real>> load_factor(const Real* packs) {
  const auto [y_on_x, z_on_x, z_on_y] = load_vector(packs + 3 * lanes<Real>);
  return {load_vector(packs), y_on_x, z_on_x, z_on_y};
}

template <class Real>
LISSOM_INLINE Vector3<Pack<Real>> free_axes_of(const SweepArrays<Real>& arrays, std::size_t batch) {
  return load_vector(arrays.inertia + (batch * InertiaPacks::count + InertiaPacks::free) * lanes<Real>);
}

// The step size of lowest local energy on the descending grid; the longer wins a tie, up to rounding.
// A lane stops once it has passed a minimum that is no worse than staying.
template <bool IsGeneral, class Real, class Model, class V>
LISSOM_INLINE Pack<Real> search(const SweepArrays<Real>& arrays, std::size_t batch, const Model& model,
                                const V& position, const V& step) {
  using P = Pack<Real>;
  P best_size(arrays.step_sizes[0]);
  if (model.quadratic) return best_size;
  const P staying = model.local_energy();
  const P rounding = P(32 * std::numeric_limits<Real>::epsilon()) * (model.rest_energy + abs(staying));
  P best(std::numeric_limits<Real>::max());
  auto searching = -dot(model.gradient, step) > rounding;
  for (int i = 0; i < arrays.step_size_count && any(searching); ++i) {
    const P size(arrays.step_sizes[i]);
    const P energy =
        VertexModel<Real, IsGeneral, false, true>(arrays, batch, position + size * step).local_energy();
    const auto better = searching & (energy < best - rounding);
    best = select(better, energy, best);
    best_size = select(better, size, best_size);
    searching = better | (searching & (best > staying + rounding));
  }
  return best_size;
}

template <class Model, class Real>
LISSOM_INLINE void store_blocks(const Model& model, Real* packs) {
  const auto& hessian = model.hessian;
  const Pack<Real> values[block_packs]{model.gradient.x,
                                       model.gradient.y,
                                       model.gradient.z,
                                       hessian.xx + model.isotropic,
                                       hessian.yy + model.isotropic,
                                       hessian.zz + model.isotropic,
                                       hessian.xy,
                                       hessian.xz,
                                       hessian.yz};
  for (int i = 0; i < block_packs; ++i) store(packs + i * lanes<Real>, values[i]);
}

// Shortens a film vertex's step to a safe one. Its constraints will be given the stiffness that would do the
// same.
template <class Model, class V>
LISSOM_INLINE void shorten(Model& model, V& step, bool is_linked) {
  using P = typename Model::P;
  const P descent = -dot(model.gradient, step), size = model.fans.safe_size(step, descent);
  step = size * step;
  if (!is_linked) return;
  const P squared = squared_norm(step);
  model.isotropic += select(squared > P(0), size * (P(1) - size) * descent / squared, P(0));
}

template <class Real, bool IsGeneral, bool WithSearch>
LISSOM_KERNEL [[gnu::noinline]] void relax_batches(const SweepArrays<Real>& arrays, std::size_t begin,
                                                   std::size_t end) {
  constexpr int width = lanes<Real>;
  for (std::size_t batch = begin; batch < end; ++batch) {
    Real* const points = arrays.position + 4 * width * batch;
    const auto position = load_points(points);
    VertexModel<Real, IsGeneral, true, WithSearch> model(arrays, batch, position);
    const auto free = free_axes_of(arrays, batch);
    const BlockFactor factor = factor_block(model, free);
    if (!IsGeneral && arrays.factors != nullptr)
      store_factor(factor, arrays.factors + batch * factor_packs * width);
    auto step = factor.newton_step(model.gradient, free);
    const std::int32_t block = arrays.block_of[batch];
    if (IsGeneral) shorten(model, step, block >= 0);
    if (block >= 0) store_blocks(model, arrays.blocks + std::size_t(block) * block_packs * width);
    const Pack<Real> size =
        WithSearch ? search<IsGeneral>(arrays, batch, model, position, step) : Pack<Real>(arrays.relaxation);
    store_points(points, position + size * step);
  }
}

template <class Real, bool IsGeneral>
void relax(const SweepArrays<Real>& arrays, std::size_t begin, std::size_t end) {
  (arrays.step_size_count > 0 ? relax_batches<Real, IsGeneral, true>
                              : relax_batches<Real, IsGeneral, false>)(arrays, begin, end);
}

template <class Real>
LISSOM_KERNEL void relax_again(const SweepArrays<Real>& arrays, std::size_t begin, std::size_t end) {
  constexpr int width = lanes<Real>;
  for (std::size_t batch = begin; batch < end; ++batch) {
    Real* const points = arrays.position + 4 * width * batch;
    const Real* const packs = arrays.factors + batch * factor_packs * width;
    prefetch_packs<factor_packs>(packs + factor_packs * width);
    const auto position = load_points(points);
    const VertexModel<Real, false, false, false> model(arrays, batch, position);
    const auto step = load_factor(packs).newton_step(model.gradient, free_axes_of(arrays, batch));
    store_points(points, position + Pack<Real>(arrays.relaxation) * step);
  }
}

template <class Real, bool IsGeneral>
LISSOM_KERNEL EnergySums evaluate(const SweepArrays<Real>& arrays, std::size_t begin, std::size_t end,
                                  Real* gradient) {
  using P = Pack<Real>;
  P elastic(0), inertial(0), viscous(0), inverted(0);
  for (std::size_t batch = begin; batch < end; ++batch) {
    const std::size_t offset = 4 * lanes<Real> * batch;
    prefetch_packs<4>(gradient + offset + 4 * lanes<Real>);
    const VertexModel<Real, IsGeneral, false, true> model(arrays, batch,
                                                          load_points(arrays.position + offset));
    store_points(gradient + offset, model.gradient);
    elastic += P(0.25) * (model.twice_edge_energy + model.tet_energy);
    inertial += model.inertia_energy;
    viscous += P(0.25) * model.viscous_energy;
    inverted += model.inverted;
    if (!IsGeneral) continue;
    elastic += P(1.0 / 3) * model.fans.elastic_energy;
    viscous += P(1.0 / 3) * (model.fans.energy - model.fans.elastic_energy);
  }
  return {sum_of_lanes(elastic + inertial + viscous), sum_of_lanes(elastic), sum_of_lanes(inverted),
          sum_of_lanes(viscous)};
}

// Solids have kernels of their own, whose registers no film takes.
template <class Real>
SweepKernels<Real> kernels_for(bool is_general) {
  if (is_general) return {lanes<Real>, relax<Real, true>, nullptr, evaluate<Real, true>};
  return {lanes<Real>, relax<Real, false>, relax_again<Real>, evaluate<Real, false>};
}

}  // namespace

template <>
SweepKernels<double> sweep_kernels<compiled_set, double>(bool is_general) {
  return kernels_for<double>(is_general);
}

template <>
SweepKernels<float> sweep_kernels<compiled_set, float>(bool is_general) {
  return kernels_for<float>(is_general);
}

}  // namespace lissom
