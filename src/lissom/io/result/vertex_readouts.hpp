// What a step reports at each vertex. A new one is one more entry in `vertex_readouts_of`.
#pragma once

#include "lissom/io/result/readouts.hpp"

namespace lissom {

struct VertexReadout {
  std::string name;
  std::size_t width = 1;                                      ///< 1 for a number, 3 for a vector
  std::function<Vec3(const StepReport&, Index vertex)> read;  ///< a number stands in x

  /// `width` values for each of the vertices.
  std::vector<double> values(const StepReport& report, std::span<const Index> vertices) const;
};

/// Those that the model has use for.
std::vector<VertexReadout> vertex_readouts_of(const Model& model);

}  // namespace lissom
