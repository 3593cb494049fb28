// Algebra for the interior-point form of a wrinkling law: a tension t and a wrinkle strain w are both
// positive plane tensors, and t w = softening x identity where the law has t w = 0.
//
// A tensor is the vector (mean, skew, shear), in which the positive ones are Lorentz's cone.
#pragma once

#include "lissom/math/vector.hpp"

namespace lissom::cone {

inline double radius(const Vec3& tensor) {
  return std::sqrt(tensor.y * tensor.y + tensor.z * tensor.z + 1e-60);
}
inline double smaller(const Vec3& tensor) { return tensor.x - radius(tensor); }
inline double larger(const Vec3& tensor) { return tensor.x + radius(tensor); }
inline double determinant(const Vec3& tensor) { return smaller(tensor) * larger(tensor); }
inline Vec3 adjugate(const Vec3& tensor) { return {tensor.x, -tensor.y, -tensor.z}; }
inline Vec3 inverse(const Vec3& tensor) { return adjugate(tensor) / determinant(tensor); }

/// The tensor with the same axes and these principal values.
inline Vec3 with_values(const Vec3& tensor, double first, double second) {
  const double scale = (first - second) / (2 * radius(tensor));
  return {(first + second) / 2, scale * tensor.y, scale * tensor.z};
}

/// Makes a positive tensor so even after rounding.
inline Vec3 inside(const Vec3& tensor) {
  return {std::max(tensor.x, radius(tensor) * (1 + 1e-13)), tensor.y, tensor.z};
}

/// `to`, with neither principal value below `kept` times that of the positive tensor `from`.
inline Vec3 stepped(const Vec3& from, const Vec3& to, double kept) {
  return inside(with_values(to, std::max(larger(to), kept * larger(from)),
                            std::max(smaller(to), kept * smaller(from))));
}

/// Nesterov and Todd's scaling: the symmetric map that takes `tension` to `wrinkle`, and stands for -dw/dt.
inline Mat3 scaling(const Vec3& tension, const Vec3& wrinkle) {
  const double t = std::sqrt(determinant(tension)), w = std::sqrt(determinant(wrinkle));
  const Vec3 sum = wrinkle / w + adjugate(tension) / t;
  return (w / t) *
         (outer(sum / (1 + dot(tension, wrinkle) / (t * w)), sum) + Mat3{{-1, 0, 0}, {0, 1, 0}, {0, 0, 1}});
}

}  // namespace lissom::cone
