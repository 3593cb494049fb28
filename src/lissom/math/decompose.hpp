// Small dense decompositions.
#pragma once

#include <limits>
#include <span>

#include "lissom/math/choose.hpp"

namespace lissom {

/// A symmetric matrix as V diag(values) V^T, with the values ascending.
template <class S>
struct BasicEigenpairs {
  Vector3<S> values;
  Matrix3<S> vectors;
};
using Eigenpairs = BasicEigenpairs<double>;
Eigenpairs eigenpairs(const Mat3& symmetric);
Vec3 eigenvalues(const Mat3& symmetric);

/// A matrix as U diag(values) V^T, where U and V are rotations and only the last, smallest value may be
/// negative.
template <class S>
struct BasicSingular {
  Matrix3<S> left;
  Vector3<S> values;
  Matrix3<S> right;
};
using Singular = BasicSingular<double>;
Singular singular_values(const Mat3& matrix);

/// The rotation whose first axis lies along `first` and whose second lies nearest to `second`. Any
/// rotation that fits will do where they are zero or parallel.
template <class S>
LISSOM_HD Matrix3<S> frame_from(const Vector3<S>& first, const Vector3<S>& second) {
  using std::sqrt;
  const S tiny(std::numeric_limits<double>::min()), one(1), zero(0);
  const Vector3<S> x =
      choose(tiny < squared_norm(first), first / sqrt(squared_norm(first)), Vector3<S>{one, zero, zero});
  Vector3<S> z = cross(x, second);
  const auto is_lost = !(S(1e-16) * squared_norm(second) + tiny < squared_norm(z));
  if (in_any_lane(is_lost)) {
    const Vector3<S> other =
        choose(greater(x.y, -x.y) < S(0.7), Vector3<S>{zero, one, zero}, Vector3<S>{zero, zero, one});
    z = choose(is_lost, cross(x, other), z);
  }
  z = z / sqrt(squared_norm(z));
  return {x, cross(z, x), z};
}

/// `singular_values`, given the eigenpairs of matrix^T matrix.
template <class S>
LISSOM_HD BasicSingular<S> singular_values(const Matrix3<S>& matrix, const BasicEigenpairs<S>& of_square) {
  const Matrix3<S> right = frame_from(of_square.vectors.z, of_square.vectors.y);
  const Matrix3<S> image = matrix * right;
  const Matrix3<S> left = frame_from(image.x, image.y);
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
