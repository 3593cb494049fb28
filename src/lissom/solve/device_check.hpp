#pragma once

#include "lissom/solve/residual.hpp"

namespace lissom {

/// Holds a device to the CPU's own kernels: in the first solves, and then ever more rarely.
class DeviceCheck {
 public:
  /// Follows each solve, with its accepted iterate. Throws DeviceError if the CPU finds another residual.
  void follow(Potential& potential, const ResidualMeter& meter, const Iterate& iterate);

 private:
  std::uint64_t solves_ = 0, next_ = 1;
};

}  // namespace lissom
