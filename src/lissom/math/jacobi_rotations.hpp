#pragma once

#include "lissom/math/decompose.hpp"

namespace lissom {

/// `eigenpairs` by Jacobi's rotations, for SIMD packs and for device code, which cannot call the library.
struct JacobiRotations {
  template <class S>
  LISSOM_HD BasicEigenpairs<S> operator()(Matrix3<S> matrix) const {
    constexpr int most_sweeps = 8;  // the error falls with its square
    Matrix3<S> vectors = Matrix3<S>::identity();
    const S small = S(1e-32) * squared_norm(matrix);
    for (int sweep = 0; sweep < most_sweeps; ++sweep) {
      if (!in_any_lane(small < squared_norm(Vector3<S>{matrix.x.y, matrix.x.z, matrix.y.z}))) break;
      rotate<0, 1>(matrix, vectors, small);
      rotate<0, 2>(matrix, vectors, small);
      rotate<1, 2>(matrix, vectors, small);
    }
    BasicEigenpairs<S> pairs{{matrix.x.x, matrix.y.y, matrix.z.z}, vectors};
    order<0, 1>(pairs);
    order<1, 2>(pairs);
    order<0, 1>(pairs);
    return pairs;
  }

 private:
  // An entry below rounding is just dropped, so that a lane which is done does not go on to underflow.
  template <int P, int Q, class S>
  LISSOM_HD static void rotate(Matrix3<S>& matrix, Matrix3<S>& vectors, const S& small) {
    using std::sqrt;
    const S half = S(0.5) * (matrix(Q, Q) - matrix(P, P)), off = matrix(P, Q),
            radius = sqrt(half * half + off * off);
    const S tangent =
        choose(small < S(4) * off * off, off / (half + choose(half < S(0), -radius, radius)), S(0));
    const S cosine = S(1) / sqrt(S(1) + tangent * tangent), sine = tangent * cosine;
    const auto turn_columns = [&](Matrix3<S>& one) {
      const Vector3<S> first = one[P];
      one[P] = cosine * first - sine * one[Q];
      one[Q] = sine * first + cosine * one[Q];
    };
    turn_columns(vectors);
    turn_columns(matrix);
    matrix = transposed(matrix);
    turn_columns(matrix);
    matrix(P, Q) = matrix(Q, P) = S(0);  // its rounding might never pass the test
  }

  template <int P, int Q, class S>
  LISSOM_HD static void order(BasicEigenpairs<S>& pairs) {
    const BasicEigenpairs<S> old = pairs;
    const auto swaps = old.values[Q] < old.values[P];
    pairs.values[P] = lesser(old.values[P], old.values[Q]);
    pairs.values[Q] = greater(old.values[P], old.values[Q]);
    pairs.vectors[P] = choose(swaps, old.vectors[Q], old.vectors[P]);
    pairs.vectors[Q] = choose(swaps, old.vectors[P], old.vectors[Q]);
  }
};

}  // namespace lissom
