#pragma once

#include "lissom/math/decompose.hpp"

namespace lissom {

/// `eigenpairs` by Jacobi's rotations, for device code, which cannot call the library.
struct JacobiRotations {
  LISSOM_HD Eigenpairs operator()(Mat3 matrix) const {
    constexpr int most_sweeps = 8;  // the error falls with its square
    Mat3 vectors = Mat3::identity();
    for (int sweep = 0; sweep < most_sweeps; ++sweep) {
      if (squared_norm(Vec3{matrix.x.y, matrix.x.z, matrix.y.z}) <= 1e-32 * squared_norm(matrix)) break;
      rotate<0, 1>(matrix, vectors);
      rotate<0, 2>(matrix, vectors);
      rotate<1, 2>(matrix, vectors);
    }
    Eigenpairs pairs{{matrix.x.x, matrix.y.y, matrix.z.z}, vectors};
    order<0, 1>(pairs);
    order<1, 2>(pairs);
    order<0, 1>(pairs);
    return pairs;
  }

 private:
  template <int P, int Q>
  LISSOM_HD static void rotate(Mat3& matrix, Mat3& vectors) {
    const double half = (matrix(Q, Q) - matrix(P, P)) / 2, off = matrix(P, Q);
    if (off == 0) return;
    const double tangent = off / (half + std::copysign(std::hypot(half, off), half));
    const double cosine = 1 / std::sqrt(1 + tangent * tangent), sine = tangent * cosine;
    const auto turn_columns = [&](Mat3& one) {
      const Vec3 first = one[P];
      one[P] = cosine * first - sine * one[Q];
      one[Q] = sine * first + cosine * one[Q];
    };
    turn_columns(vectors);
    turn_columns(matrix);
    matrix = transposed(matrix);
    turn_columns(matrix);
  }

  template <int P, int Q>
  LISSOM_HD static void order(Eigenpairs& pairs) {
    if (pairs.values[P] <= pairs.values[Q]) return;
    const Eigenpairs old = pairs;
    pairs.values[P] = old.values[Q], pairs.vectors[P] = old.vectors[Q];
    pairs.values[Q] = old.values[P], pairs.vectors[Q] = old.vectors[P];
  }
};

}  // namespace lissom
