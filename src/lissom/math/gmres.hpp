#pragma once

#include <functional>

#include "lissom/math/field_algebra.hpp"

namespace lissom {

/// The generalised minimal residual method, for a matrix that need not be symmetric.
class Gmres {
 public:
  struct Result {
    int iterations;
    double residual;  ///< its norm, as far as the product is linear
  };

  /// Adds to `solution` what cancels most of `residual`, in up to `most` products with the matrix. It stops
  /// once the norm that is left is at most `wanted`.
  Result improve(const std::function<void(const Field&, Field&)>& product, const Field& residual,
                 double wanted, int most, Field& solution);

 private:
  std::vector<Field> basis_;
};

}  // namespace lissom
