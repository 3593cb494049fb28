#include "lissom/learned/layer_kernel.hpp"

#include "lissom/math/pack.hpp"

namespace lissom {
namespace {

using Real = Pack<float>;

template <int Rows>
LISSOM_INLINE void apply_tile(const LayerView& layer, const float* input, int stride, float* output) {
  using std::exp;
  for (int first = 0; first < layer.outputs; first += lanes<float>) {
    Real sums[Rows];
    for (Real& sum : sums) sum = load(layer.bias + first);
    const float* weights = layer.weights + first;
    for (int k = 0; k < layer.inputs; ++k, weights += layer.outputs) {
      const Real weight = load(weights);
#pragma GCC unroll 8
      for (int row = 0; row < Rows; ++row) sums[row] += Real(input[row * stride + k]) * weight;
    }
    for (int row = 0; row < Rows; ++row)
      store(output + std::ptrdiff_t{row} * layer.outputs + first,
            layer.has_silu ? sums[row] / (Real(1.0F) + exp(-sums[row])) : sums[row]);
  }
}

LISSOM_KERNEL void apply_layer(const LayerView& layer, const float* input, int stride, std::size_t rows,
                               float* output) {
  std::size_t row = 0;
  for (; row + 8 <= rows; row += 8)
    apply_tile<8>(layer, input + row * stride, stride, output + row * layer.outputs);
  for (; row < rows; ++row) apply_tile<1>(layer, input + row * stride, stride, output + row * layer.outputs);
}

}  // namespace

template <>
LayerKernel layer_kernel<compiled_set>() {
  return apply_layer;
}

}  // namespace lissom
