#pragma once

#include <gtest/gtest.h>

#include "lissom/math/vector.hpp"

namespace lissom::testing {

/// Whether two vectors or two matrices differ by no more than `tolerance`, in the root of the squares.
template <class Value>
::testing::AssertionResult is_near(const Value& found, const Value& expected, double tolerance = 1e-12) {
  const double distance = std::sqrt(squared_norm(found - expected));
  return ::testing::AssertionResult(distance <= tolerance) << "they differ by " << distance;
}

}  // namespace lissom::testing
