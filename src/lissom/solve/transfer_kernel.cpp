#include "lissom/solve/transfer_kernel.hpp"

#include "lissom/math/pack.hpp"

namespace lissom {
namespace {

using P = Pack<double>;
constexpr int width = lanes<double>, packs = 8 / width;

// The trilinear weights of the corners from `first` on. Along an axis that is 1 - t or t.
LISSOM_INLINE P corner_weights(const Vec3& at, int first) {
  static constexpr double is_low[3][8]{
      {1, 0, 1, 0, 1, 0, 1, 0}, {1, 1, 0, 0, 1, 1, 0, 0}, {1, 1, 1, 1, 0, 0, 0, 0}};
  const auto along = [&](int axis) {
    const P low = load(is_low[axis] + first);
    return low + (P(1) - low - low) * P(at[axis]);
  };
  return along(0) * along(1) * along(2);
}

LISSOM_KERNEL void gather_patch(const TransferArrays& arrays, const Index* vertices, std::size_t count,
                                std::size_t listed, const Vec3* fine, CellVectors& sums) {
  Vector3<P> own[packs];
  for (Vector3<P>& one : own) one = {P(0), P(0), P(0)};
  for (std::size_t i = 0; i < count; ++i) {
    // A patch's vertices lie far apart in memory.
    const Index vertex = vertices[i], ahead = vertices[std::min(i + 32, listed - 1)];
    __builtin_prefetch(&arrays.turns[ahead].x.x);
    __builtin_prefetch(&arrays.turns[ahead].z.z);
    __builtin_prefetch(&arrays.fractions[ahead].z);
    __builtin_prefetch(&fine[ahead].z);
    const Vec3 value = transposed(arrays.turns[vertex]) * fine[vertex];
    for (int k = 0; k < packs; ++k)
      own[k] += corner_weights(arrays.fractions[vertex], k * width) *
                Vector3<P>{P(value.x), P(value.y), P(value.z)};
  }
  for (int k = 0; k < packs; ++k) {
    for (int axis = 0; axis < 3; ++axis) store(&sums.values[axis][k * width], own[k][axis]);
  }
}

LISSOM_KERNEL void spread_range(const TransferArrays& arrays, std::size_t begin, std::size_t end,
                                const CellVectors* cells, const Vec3* from, Vec3* to) {
  for (std::size_t vertex = begin; vertex < end; ++vertex) {
    if (arrays.patch_of[vertex] < 0) continue;
    const auto& values = cells[arrays.patch_of[vertex]].values;
    const auto share = [&](int first) {
      return corner_weights(arrays.fractions[vertex], first) *
             Vector3<P>{load(values[0] + first), load(values[1] + first), load(values[2] + first)};
    };
    Vector3<P> sum = share(0);
    for (int k = 1; k < packs; ++k) sum += share(k * width);
    const Vec3 move =
        arrays.turns[vertex] * Vec3{sum_of_lanes(sum.x), sum_of_lanes(sum.y), sum_of_lanes(sum.z)};
    to[vertex] = from != nullptr ? from[vertex] + move : move;
  }
}

}  // namespace

template <>
TransferKernels transfer_kernels<compiled_set>() {
  return {gather_patch, spread_range};
}

}  // namespace lissom
