// One linear layer of the network, on many rows.
#pragma once

#include <cstddef>

#include "lissom/math/instruction_set.hpp"

namespace lissom {

struct LayerView {
  static constexpr int alignment = 16;

  const float* weights;  ///< a row of `outputs` for each input
  const float* bias;
  int inputs;
  int outputs;  ///< a multiple of `alignment`
  bool has_silu;
};

/// A row's result does not depend on which rows go with it.
using LayerKernel = void (*)(const LayerView& layer, const float* input, int stride, std::size_t rows,
                             float* output);

template <InstructionSet Set>
LayerKernel layer_kernel();

}  // namespace lissom
