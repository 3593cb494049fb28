#pragma once

#include "lissom/math/vector.hpp"

namespace lissom {

template <class S>
struct Symmetric3 {
  S xx, yy, zz, xy, xz, yz;

  LISSOM_INLINE Vector3<S> operator*(const Vector3<S>& v) const {
    return {xx * v.x + xy * v.y + xz * v.z, xy * v.x + yy * v.y + yz * v.z, xz * v.x + yz * v.y + zz * v.z};
  }
  LISSOM_INLINE friend Symmetric3 operator*(const S& s, const Symmetric3& a) {
    return {s * a.xx, s * a.yy, s * a.zz, s * a.xy, s * a.xz, s * a.yz};
  }
  LISSOM_INLINE Matrix3<S> full() const { return {{xx, xy, xz}, {xy, yy, yz}, {xz, yz, zz}}; }

  LISSOM_INLINE Symmetric3& operator+=(const Symmetric3& b) {
    return *this = {xx + b.xx, yy + b.yy, zz + b.zz, xy + b.xy, xz + b.xz, yz + b.yz};
  }

  /// Adds the upper triangle of a b^T.
  LISSOM_INLINE void add_outer(const Vector3<S>& a, const Vector3<S>& b) {
    xx += a.x * b.x;
    yy += a.y * b.y;
    zz += a.z * b.z;
    xy += a.x * b.y;
    xz += a.x * b.z;
    yz += a.y * b.z;
  }
};

}  // namespace lissom
