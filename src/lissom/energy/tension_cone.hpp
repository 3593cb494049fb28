// Algebra for the interior-point form of a wrinkling law: a tension t and a wrinkle strain w are both
// positive plane tensors, and t w = softening x identity where the law has t w = 0.
//
// A tensor is the vector (mean, skew, shear), in which the positive ones are Lorentz's cone.
#pragma once

#include "lissom/math/choose.hpp"

namespace lissom::cone {

template <class S>
LISSOM_INLINE S radius(const Vector3<S>& tensor) {
  using std::sqrt;
  return sqrt(tensor.y * tensor.y + tensor.z * tensor.z + S(1e-60));
}
template <class S>
LISSOM_INLINE S smaller(const Vector3<S>& tensor) {
  return tensor.x - radius(tensor);
}
template <class S>
LISSOM_INLINE S larger(const Vector3<S>& tensor) {
  return tensor.x + radius(tensor);
}
template <class S>
LISSOM_INLINE S determinant(const Vector3<S>& tensor) {
  return smaller(tensor) * larger(tensor);
}
template <class S>
LISSOM_INLINE Vector3<S> adjugate(const Vector3<S>& tensor) {
  return {tensor.x, -tensor.y, -tensor.z};
}
template <class S>
LISSOM_INLINE Vector3<S> inverse(const Vector3<S>& tensor) {
  return S(1) / determinant(tensor) * adjugate(tensor);
}

/// The tensor with the same axes and these principal values.
template <class S>
LISSOM_INLINE Vector3<S> with_values(const Vector3<S>& tensor, const S& first, const S& second) {
  const S scale = S(0.5) * (first - second) / radius(tensor);
  return {S(0.5) * (first + second), scale * tensor.y, scale * tensor.z};
}

/// Makes a positive tensor so even after rounding.
template <class S>
LISSOM_INLINE Vector3<S> inside(const Vector3<S>& tensor) {
  return {greater(tensor.x, radius(tensor) * S(1 + 1e-13)), tensor.y, tensor.z};
}

/// `to`, with neither principal value below `kept` times that of the positive tensor `from`.
template <class S>
LISSOM_INLINE Vector3<S> stepped(const Vector3<S>& from, const Vector3<S>& to, double kept) {
  return inside(with_values(to, greater(larger(to), S(kept) * larger(from)),
                            greater(smaller(to), S(kept) * smaller(from))));
}

/// Nesterov and Todd's scaling: the symmetric map that takes `tension` to `wrinkle`, and stands for -dw/dt.
template <class S>
LISSOM_INLINE Matrix3<S> scaling(const Vector3<S>& tension, const Vector3<S>& wrinkle) {
  using std::sqrt;
  const S t = sqrt(determinant(tension)), w = sqrt(determinant(wrinkle)), per_t = S(1) / t, per_w = S(1) / w;
  const Vector3<S> sum = per_w * wrinkle + per_t * adjugate(tension);
  Matrix3<S> reflection = Matrix3<S>::identity();
  reflection.x.x = S(-1);
  return w * per_t * (outer(S(1) / (S(1) + dot(tension, wrinkle) * per_t * per_w) * sum, sum) + reflection);
}

}  // namespace lissom::cone
