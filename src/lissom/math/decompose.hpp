// Small dense decompositions.
#pragma once

#include <limits>
#include <span>

#include "lissom/math/vector.hpp"

namespace lissom {

/// A symmetric matrix as V diag(values) V^T, with the values ascending.
struct Eigenpairs {
  Vec3 values;
  Mat3 vectors;
};
Eigenpairs eigenpairs(const Mat3& symmetric);
Vec3 eigenvalues(const Mat3& symmetric);

/// A matrix as U diag(values) V^T, where U and V are rotations and only the last, smallest value may be
/// negative.
struct Singular {
  Mat3 left;
  Vec3 values;
  Mat3 right;
};
Singular singular_values(const Mat3& matrix);

/// The rotation whose first axis lies along `first` and whose second lies nearest to `second`. Any
/// rotation that fits will do where they are zero or parallel.
LISSOM_HD inline Mat3 frame_from(const Vec3& first, const Vec3& second) {
  const Vec3 x = squared_norm(first) > std::numeric_limits<double>::min() ? normalized(first) : Vec3{1, 0, 0};
  Vec3 z = cross(x, second);
  if (!(squared_norm(z) > 1e-16 * squared_norm(second) + std::numeric_limits<double>::min())) {
    z = cross(x, std::abs(x.y) < 0.7 ? Vec3{0, 1, 0} : Vec3{0, 0, 1});
  }
  z = normalized(z);
  return {x, cross(z, x), z};
}

/// `singular_values`, given the eigenpairs of matrix^T matrix.
LISSOM_HD inline Singular singular_values(const Mat3& matrix, const Eigenpairs& of_square) {
  const Mat3 right = frame_from(of_square.vectors.z, of_square.vectors.y);
  const Mat3 image = matrix * right;
  const Mat3 left = frame_from(image.x, image.y);
  return {left, {dot(left.x, image.x), dot(left.y, image.y), dot(left.z, image.z)}, right};
}

/// The rotation nearest to a matrix, to rounding where that is nearly a rotation itself.
Mat3 nearest_rotation(const Mat3& matrix);

/// The pseudo-inverse of a symmetric positive semi-definite 4x4 matrix, and the projector on its null space.
/// Eigenvalues under `threshold` times the largest count as zero.
void split_by_rank(std::span<const double, 16> matrix, double threshold, std::span<double, 16> inverse,
                   std::span<double, 16> null_projector);

/// Replaces a small symmetric matrix by its eigenvectors, one after another, with their values ascending.
void diagonalise(std::span<double> matrix, std::span<double> values);

/// Drops a small symmetric matrix's negative eigenvalues.
void keep_positive_part(std::span<double> matrix, int size);

/// Replaces b by the solution of A x = b, for a small positive semi-definite A.
void solve_small(std::span<const double> matrix, std::span<double> vector);

}  // namespace lissom
