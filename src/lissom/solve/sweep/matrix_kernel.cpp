#include "lissom/solve/sweep/matrix_kernel.hpp"

#include "lissom/math/pack.hpp"

namespace lissom {
namespace {

LISSOM_KERNEL void relax_rows(const MatrixArrays& arrays, std::size_t begin, std::size_t end) {
  using P = Pack<float>;
  constexpr std::size_t width = lanes<float>;
  // Adding and taking it away drops the moves that would fade into slow subnormal numbers.
  const Vector3<P> floor{P(1e-18F), P(1e-18F), P(1e-18F)};
  for (std::size_t batch = begin; batch < end; ++batch) {
    Vector3<P> sum;
    for (std::size_t slot = arrays.first_slot[batch]; slot < arrays.first_slot[batch + 1]; ++slot) {
      const float* const block = arrays.blocks + 9 * width * slot;
      sum += Matrix3<P>{load_vector(block), load_vector(block + 3 * width), load_vector(block + 6 * width)} *
             load_points(arrays.move, arrays.columns + width * slot);
    }
    const float* const loads = arrays.loads + 4 * width * batch;
    float* const own = arrays.move + 4 * width * batch;
    const Vector3<P> last = load_points(own), best = load(loads + 3 * width) * (load_vector(loads) - sum);
    store_points(own, (last + P(arrays.relaxation) * (best - last) + floor) - floor);
  }
}

}  // namespace

template <>
MatrixKernel matrix_kernel<compiled_set>() {
  return {lanes<float>, relax_rows};
}

}  // namespace lissom
