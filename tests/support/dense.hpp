// Plain dense algebra and seeded numbers, against which the tests hold the library's own.
#pragma once

#include <random>

#include "lissom/math/vector.hpp"

namespace lissom::testing {

using Dense = std::vector<std::vector<double>>;

class Random {
 public:
  explicit Random(unsigned seed = 1) : engine_(seed) {}

  /// Between -1 and 1, as are the entries of a vector and of a matrix.
  double number() { return std::ldexp(double(engine_()), -31) - 1; }
  Vec3 vector() { return {number(), number(), number()}; }
  Mat3 matrix() { return {vector(), vector(), vector()}; }
  Mat3 turn() {
    const Vec3 axis = normalized(vector());
    return rotation(axis, 3 * number());
  }

  Field shaken(Field points, double reach) {
    for (Vec3& point : points) point += reach * vector();
    return points;
  }

 private:
  std::mt19937 engine_;
};

inline double distance(const Mat3& a, const Mat3& b) { return std::sqrt(squared_norm(a - b)); }

/// The root of the summed squares, so that a NaN anywhere shows.
inline double distance(const Field& a, const Field& b) {
  double squares = 0;
  for (std::size_t i = 0; i < a.size(); ++i) squares += squared_norm(a[i] - b.at(i));
  return std::sqrt(squares);
}

inline double length(const Field& a) { return distance(a, Field(a.size())); }

/// Gauss and Jordan's elimination without pivoting, for a positive definite matrix.
inline Field dense_solve(Dense matrix, Field vector) {
  const auto entry = [&](std::size_t i) -> double& { return vector[i / 3][int(i % 3)]; };
  for (std::size_t pivot = 0; pivot < matrix.size(); ++pivot) {
    for (std::size_t row = 0; row < matrix.size(); ++row) {
      const double factor = matrix[row][pivot] / matrix[pivot][pivot];
      if (row == pivot || factor == 0) continue;
      for (std::size_t k = pivot; k < matrix.size(); ++k) matrix[row][k] -= factor * matrix[pivot][k];
      entry(row) -= factor * entry(pivot);
    }
  }
  for (std::size_t i = 0; i < matrix.size(); ++i) entry(i) /= matrix[i][i];
  return vector;
}

/// A symmetric matrix with its negative eigenvalues set to zero, by Jacobi's rotations.
inline Dense positive_part(Dense matrix) {
  const std::size_t size = matrix.size();
  Dense vectors(size, std::vector(size, 0.0)), result = vectors;
  for (std::size_t i = 0; i < size; ++i) vectors[i][i] = 1;
  for (std::size_t pair = 0; pair < 20 * size * size; ++pair) {
    const std::size_t p = pair / size % size, q = pair % size;
    if (p >= q || matrix[p][q] == 0) continue;
    const double angle = std::atan(2 * matrix[p][q] / (matrix[q][q] - matrix[p][p])) / 2;
    const auto turn = [cosine = std::cos(angle), sine = std::sin(angle)](double& a, double& b) {
      std::tie(a, b) = std::pair(cosine * a - sine * b, sine * a + cosine * b);
    };
    for (std::size_t k = 0; k < size; ++k) turn(matrix[k][p], matrix[k][q]);
    for (std::size_t k = 0; k < size; ++k) turn(matrix[p][k], matrix[q][k]);
    for (std::size_t k = 0; k < size; ++k) turn(vectors[k][p], vectors[k][q]);
  }
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < size; ++j) {
      for (std::size_t k = 0; k < size; ++k) {
        result[i][j] += vectors[i][k] * std::max(matrix[k][k], 0.0) * vectors[j][k];
      }
    }
  }
  return result;
}

}  // namespace lissom::testing
