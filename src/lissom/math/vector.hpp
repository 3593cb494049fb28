// Three-vectors and 3x3 matrices over any scalar: a number, a SIMD pack or a dual number.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

// What elements and laws use is also device code.
#ifdef __CUDACC__
#define LISSOM_HD __host__ __device__
#else
#define LISSOM_HD
#endif
#define LISSOM_INLINE [[gnu::always_inline]] LISSOM_HD inline

namespace lissom {

using Index = std::int32_t;

inline constexpr double forever = std::numeric_limits<double>::infinity();

template <class S>
struct Vector3 {
  S x{}, y{}, z{};

  LISSOM_INLINE S& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  LISSOM_INLINE const S& operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  LISSOM_INLINE Vector3& operator+=(const Vector3& b) { return *this = *this + b; }
  LISSOM_INLINE Vector3& operator-=(const Vector3& b) { return *this = *this - b; }
  LISSOM_INLINE friend Vector3 operator+(const Vector3& a, const Vector3& b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
  }
  LISSOM_INLINE friend Vector3 operator-(const Vector3& a, const Vector3& b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
  }
  LISSOM_INLINE friend Vector3 operator-(const Vector3& a) { return {-a.x, -a.y, -a.z}; }
  LISSOM_INLINE friend Vector3 operator*(const S& s, const Vector3& a) { return {s * a.x, s * a.y, s * a.z}; }
  LISSOM_INLINE friend Vector3 operator/(const Vector3& a, const S& s) { return {a.x / s, a.y / s, a.z / s}; }
  LISSOM_HD friend bool operator==(const Vector3& a, const Vector3& b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
  }
};

template <class S>
LISSOM_INLINE S dot(const Vector3<S>& a, const Vector3<S>& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

template <class S>
LISSOM_INLINE Vector3<S> cross(const Vector3<S>& a, const Vector3<S>& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// The product axis by axis.
template <class S>
LISSOM_INLINE Vector3<S> times(const Vector3<S>& a, const Vector3<S>& b) {
  return {a.x * b.x, a.y * b.y, a.z * b.z};
}

template <class S>
LISSOM_INLINE S squared_norm(const Vector3<S>& a) {
  return dot(a, a);
}

/// A matrix, stored as its three columns.
template <class S>
struct Matrix3 {
  Vector3<S> x, y, z;

  LISSOM_HD static Matrix3 diagonal(const S& s) {
    return {{s, S(0), S(0)}, {S(0), s, S(0)}, {S(0), S(0), s}};
  }
  LISSOM_HD static Matrix3 identity() { return diagonal(S(1)); }

  LISSOM_INLINE Vector3<S>& operator[](int column) { return column == 0 ? x : column == 1 ? y : z; }
  LISSOM_INLINE const Vector3<S>& operator[](int column) const {
    return column == 0 ? x : column == 1 ? y : z;
  }
  LISSOM_INLINE S& operator()(int row, int column) { return (*this)[column][row]; }
  LISSOM_INLINE const S& operator()(int row, int column) const { return (*this)[column][row]; }
  LISSOM_INLINE Matrix3& operator+=(const Matrix3& b) { return *this = *this + b; }
  LISSOM_INLINE friend Matrix3 operator+(const Matrix3& a, const Matrix3& b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
  }
  LISSOM_INLINE friend Matrix3 operator-(const Matrix3& a, const Matrix3& b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
  }
  LISSOM_INLINE friend Matrix3 operator*(const S& s, const Matrix3& a) { return {s * a.x, s * a.y, s * a.z}; }
  LISSOM_INLINE friend Vector3<S> operator*(const Matrix3& a, const Vector3<S>& v) {
    return v.x * a.x + v.y * a.y + v.z * a.z;
  }
  LISSOM_INLINE friend Matrix3 operator*(const Matrix3& a, const Matrix3& b) {
    return {a * b.x, a * b.y, a * b.z};
  }
};

template <class S>
LISSOM_INLINE Matrix3<S> transposed(const Matrix3<S>& a) {
  return {{a.x.x, a.y.x, a.z.x}, {a.x.y, a.y.y, a.z.y}, {a.x.z, a.y.z, a.z.z}};
}

/// a b^T
template <class S>
LISSOM_INLINE Matrix3<S> outer(const Vector3<S>& a, const Vector3<S>& b) {
  return {b.x * a, b.y * a, b.z * a};
}

/// The matrix that takes b to a x b.
template <class S>
LISSOM_INLINE Matrix3<S> cross_matrix(const Vector3<S>& a) {
  return {{S(0), a.z, -a.y}, {-a.z, S(0), a.x}, {a.y, -a.x, S(0)}};
}

template <class S>
LISSOM_INLINE S determinant(const Matrix3<S>& a) {
  return dot(a.x, cross(a.y, a.z));
}

/// The derivative of the determinant: det(A) A^-T where A is regular.
template <class S>
LISSOM_INLINE Matrix3<S> cofactor(const Matrix3<S>& a) {
  return {cross(a.y, a.z), cross(a.z, a.x), cross(a.x, a.y)};
}

template <class S>
LISSOM_INLINE Matrix3<S> inverse(const Matrix3<S>& a) {
  return (S(1) / determinant(a)) * transposed(cofactor(a));
}

template <class S>
LISSOM_INLINE S trace(const Matrix3<S>& a) {
  return a.x.x + a.y.y + a.z.z;
}

/// The sum of the products of like entries, A : B.
template <class S>
LISSOM_INLINE S contract(const Matrix3<S>& a, const Matrix3<S>& b) {
  return dot(a.x, b.x) + dot(a.y, b.y) + dot(a.z, b.z);
}

/// The sum of the squared entries.
template <class S>
LISSOM_INLINE S squared_norm(const Matrix3<S>& a) {
  return squared_norm(a.x) + squared_norm(a.y) + squared_norm(a.z);
}

using Vec3 = Vector3<double>;
using Mat3 = Matrix3<double>;

/// One vector for each vertex.
using Field = std::vector<Vec3>;

/// Its numbers in a row, for the kernels.
inline const double* numbers_of(const Field& field) { return reinterpret_cast<const double*>(field.data()); }

LISSOM_HD inline double norm(const Vec3& a) { return std::sqrt(squared_norm(a)); }
LISSOM_HD inline Vec3 normalized(const Vec3& a) { return a / norm(a); }
inline double largest_magnitude(const Vec3& a) {
  return std::max({std::abs(a.x), std::abs(a.y), std::abs(a.z)});
}
inline bool is_finite(const Vec3& a) {
  return std::isfinite(a.x) && std::isfinite(a.y) && std::isfinite(a.z);
}

/// The right-handed rotation about a unit axis.
inline Mat3 rotation(const Vec3& axis, double radians) {
  const Mat3 turn = cross_matrix(axis);
  return Mat3::identity() + std::sin(radians) * turn + (1 - std::cos(radians)) * (turn * turn);
}

}  // namespace lissom
