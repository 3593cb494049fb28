#pragma once

#include <optional>

#include "lissom/math/cholesky.hpp"
#include "lissom/solve/coarse_space.hpp"
#include "lissom/solve/material_frames.hpp"
#include "lissom/solve/potential.hpp"

namespace lissom {

/// Newton steps on a Hessian that was factored at some position, and is turned with the material since.
class FactoredHessian {
 public:
  /// The unknowns of a step: the nodes of a coarse grid, or every vertex.
  enum class Space : std::uint8_t { coarse, full };

  FactoredHessian(const Potential& potential, Space space);

  /// Factors the exact Hessian, or its positive part if that fails. False if it is not finite.
  bool factor(const Field& position);

  /// Finds the step from an iterate.
  void aim(const Iterate& iterate);

  /// to = from + size x that step
  void move(const Field& from, double size, Field& to) const;

  const Cholesky& cholesky() const { return cholesky_; }

 private:
  const Potential& potential_;
  std::optional<CoarseSpace> coarse_;
  Lists coarse_pattern_;
  Cholesky cholesky_;
  MaterialFrames frames_;
  std::vector<Mat3> factored_rotations_, turns_;
  std::vector<bool> held_;  // the nodes with an axis that is no unknown
  Field step_;
};

}  // namespace lissom
