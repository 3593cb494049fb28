#pragma once

#include "lissom/device/tets.hpp"
#include "lissom/model/options.hpp"

namespace lissom::device {

/// The sweeps of plain Vertex Block Descent, on linear tets of no rubber. It has the CPU's colours, blocks
/// and line search, and so its result.
class VertexDescent {
 public:
  VertexDescent(const Topology& topology, Tets& tets);

  /// `options.step_sizes` are the line search's, in any order.
  void relax(const InertiaTerm& inertia, const VbdOptions& options, Field& position);

 private:
  Tets& tets_;
  Lists colours_;
  Buffer<Index> vertices_;  // by colour
  Buffer<double> stiffness_, step_sizes_;
  Buffer<Vec3> target_, force_, free_, last_, before_last_;
};

}  // namespace lissom::device
