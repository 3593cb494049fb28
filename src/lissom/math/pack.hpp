// SIMD packs for the files named *_kernel.cpp, which are compiled once for each instruction set.
//
// Such a file must leave no inline function of its own behind for the linker to share with code for
// older processors: its entry points are marked LISSOM_KERNEL, which inlines all that they call.
#pragma once

#include <xsimd/xsimd.hpp>

#include "lissom/math/instruction_set.hpp"
#include "lissom/math/vector.hpp"

#define LISSOM_KERNEL [[gnu::flatten]]

#ifndef LISSOM_INSTRUCTION_SET
#define LISSOM_INSTRUCTION_SET baseline
#endif

namespace lissom {

inline constexpr InstructionSet compiled_set = InstructionSet::LISSOM_INSTRUCTION_SET;

#ifdef LISSOM_SCALAR_PACKS

template <class Real>
using Pack = Real;

template <class Real>
LISSOM_INLINE Real load(const Real* from) {
  return *from;
}
template <class Real>
LISSOM_INLINE void store(Real* to, Real value) {
  *to = value;
}
template <class Real>
LISSOM_INLINE Real select(bool condition, Real chosen, Real otherwise) {
  return condition ? chosen : otherwise;
}
template <class Real>
LISSOM_INLINE Real sum_of_lanes(Real value) {
  return value;
}
LISSOM_INLINE bool any(bool condition) { return condition; }
using std::abs;
using std::copysign;
using std::max;
using std::min;

#else

template <class Real>
using Pack = xsimd::batch<Real>;

template <class Real>
LISSOM_INLINE Pack<Real> load(const Real* from) {
  return Pack<Real>::load_unaligned(from);
}
template <class Real>
LISSOM_INLINE void store(Real* to, const Pack<Real>& value) {
  value.store_unaligned(to);
}
template <class Real>
LISSOM_INLINE Real sum_of_lanes(const Pack<Real>& value) {
#if XSIMD_VERSION_MAJOR >= 9
  return xsimd::reduce_add(value);
#else
  return xsimd::hadd(value);
#endif
}

#endif

template <class Real>
inline constexpr int lanes = sizeof(Pack<Real>) / sizeof(Real);  // NOLINT(bugprone-sizeof-expression)

/// `value` times the sign of `other`, which is -1, 0 or 1.
template <class P>
LISSOM_INLINE P times_sign(const P& value, const P& other) {
#ifdef LISSOM_SCALAR_PACKS
  return other != 0 ? std::copysign(P(1), other) * value : 0;
#else
  return select(other != P(0), value ^ (other & P(-0.0)), P(0));
#endif
}

/// Loads one point into each lane, from an array of (x, y, z, unused); `offsets` count numbers.
/// Whole loads and a transpose are about twice as fast as gather instructions, and xsimd lacks them.
template <class Real>
LISSOM_INLINE Vector3<Pack<Real>> load_points(const Real* points, const std::uint32_t* offsets) {
  [[maybe_unused]] const auto at = [&](int lane) { return points + offsets[lane]; };
#if defined(LISSOM_SCALAR_PACKS)
  return {at(0)[0], at(0)[1], at(0)[2]};
#elif defined(__AVX512DQ__)
  if constexpr (std::is_same_v<Real, double>) {
    const auto two = [&](int low, int high) {
      return _mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_load_pd(at(low))), _mm256_load_pd(at(high)), 1);
    };
    const __m512d a = two(0, 2), b = two(1, 3), c = two(4, 6), d = two(5, 7);
    const __m512d xz_low = _mm512_unpacklo_pd(a, b), xz_high = _mm512_unpacklo_pd(c, d);
    const __m512d y_low = _mm512_unpackhi_pd(a, b), y_high = _mm512_unpackhi_pd(c, d);
    return {_mm512_shuffle_f64x2(xz_low, xz_high, 0x88), _mm512_shuffle_f64x2(y_low, y_high, 0x88),
            _mm512_shuffle_f64x2(xz_low, xz_high, 0xdd)};
  } else {
    const auto four = [&](int lane) {
      __m512 row = _mm512_castps128_ps512(_mm_load_ps(at(lane)));
      row = _mm512_mask_broadcast_f32x4(row, 0x00f0, _mm_load_ps(at(lane + 4)));
      row = _mm512_mask_broadcast_f32x4(row, 0x0f00, _mm_load_ps(at(lane + 8)));
      return _mm512_mask_broadcast_f32x4(row, 0xf000, _mm_load_ps(at(lane + 12)));
    };
    const __m512 a = four(0), b = four(1), c = four(2), d = four(3);
    const __m512 xy_low = _mm512_unpacklo_ps(a, b), xy_high = _mm512_unpacklo_ps(c, d);
    return {_mm512_shuffle_ps(xy_low, xy_high, 0x44), _mm512_shuffle_ps(xy_low, xy_high, 0xee),
            _mm512_shuffle_ps(_mm512_unpackhi_ps(a, b), _mm512_unpackhi_ps(c, d), 0x44)};
  }
#elif defined(__AVX2__)
  if constexpr (std::is_same_v<Real, double>) {
    const auto two = [&](int lane, int half) {
      return _mm256_loadu2_m128d(at(lane + 2) + half, at(lane) + half);
    };
    const __m256d a = two(0, 0), b = two(1, 0);
    return {_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b), _mm256_unpacklo_pd(two(0, 2), two(1, 2))};
  } else {
    const auto two = [&](int lane) { return _mm256_loadu2_m128(at(lane + 4), at(lane)); };
    const __m256 a = two(0), b = two(1), c = two(2), d = two(3);
    const __m256 xy_low = _mm256_unpacklo_ps(a, b), xy_high = _mm256_unpacklo_ps(c, d);
    return {_mm256_shuffle_ps(xy_low, xy_high, 0x44), _mm256_shuffle_ps(xy_low, xy_high, 0xee),
            _mm256_shuffle_ps(_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d), 0x44)};
  }
#else
  const auto axis_of = [&](int axis) {
    Real values[lanes<Real>];
    for (int lane = 0; lane < lanes<Real>; ++lane) values[lane] = at(lane)[axis];
    return load(values);
  };
  return {axis_of(0), axis_of(1), axis_of(2)};
#endif
}

/// Loads consecutive points.
template <class Real>
LISSOM_INLINE Vector3<Pack<Real>> load_points(const Real* points) {
  constexpr std::uint32_t offsets[]{0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60};
  return load_points(points, offsets);
}

/// Stores consecutive points.
template <class Real>
LISSOM_INLINE void store_points(Real* points, const Vector3<Pack<Real>>& value) {
#if defined(__AVX512DQ__) && !defined(LISSOM_SCALAR_PACKS)
  if constexpr (std::is_same_v<Real, double>) {
    const __m512d low = _mm512_permutex2var_pd(value.x, _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11), value.y);
    const __m512d high =
        _mm512_permutex2var_pd(value.x, _mm512_setr_epi64(4, 12, 5, 13, 6, 14, 7, 15), value.y);
    for (int lane = 0; lane < 8; lane += 2) {
      const int xy = 2 * lane % 8, z = 8 + lane;
      const __m512i from = _mm512_setr_epi64(xy, xy + 1, z, 0, xy + 2, xy + 3, z + 1, 0);
      _mm512_storeu_pd(points + 4 * lane,
                       _mm512_maskz_permutex2var_pd(0x77, lane < 4 ? low : high, from, value.z));
    }
    return;
  }
#elif defined(__AVX2__) && !defined(LISSOM_SCALAR_PACKS)
  if constexpr (std::is_same_v<Real, double>) {
    const __m256d zero = _mm256_setzero_pd();
    _mm256_storeu2_m128d(points + 8, points, _mm256_unpacklo_pd(value.x, value.y));
    _mm256_storeu2_m128d(points + 10, points + 2, _mm256_unpacklo_pd(value.z, zero));
    _mm256_storeu2_m128d(points + 12, points + 4, _mm256_unpackhi_pd(value.x, value.y));
    _mm256_storeu2_m128d(points + 14, points + 6, _mm256_unpackhi_pd(value.z, zero));
    return;
  }
#endif
  Real x[lanes<Real>], y[lanes<Real>], z[lanes<Real>];
  store(x, value.x);
  store(y, value.y);
  store(z, value.z);
  for (int lane = 0; lane < lanes<Real>; ++lane) {
    points[4 * lane] = x[lane];
    points[4 * lane + 1] = y[lane];
    points[4 * lane + 2] = z[lane];
    points[4 * lane + 3] = 0;
  }
}

/// Loads one number into each lane. Gather instructions are slower on many processors.
LISSOM_INLINE Pack<double> gather(const double* values, const std::uint32_t* places) {
  return [&]<std::size_t... Lane>(std::index_sequence<Lane...>) {
    return Pack<double>{values[places[Lane]]...};
  }
  (std::make_index_sequence<lanes<double>>());
}

/// Adds each lane to a point, in the order of the lanes, so that several may share one.
LISSOM_INLINE void add_points(double* points, const std::uint32_t* offsets,
                              const Vector3<Pack<double>>& value) {
  double x[lanes<double>], y[lanes<double>], z[lanes<double>];
  store(x, value.x);
  store(y, value.y);
  store(z, value.z);
#if defined(__AVX2__) && !defined(LISSOM_SCALAR_PACKS)
  for (int first = 0; first < lanes<double>; first += 4) {
    const __m256d xs = _mm256_loadu_pd(x + first), ys = _mm256_loadu_pd(y + first);
    const __m256d zs = _mm256_loadu_pd(z + first), zero = _mm256_setzero_pd();
    const __m256d xy_even = _mm256_unpacklo_pd(xs, ys), xy_odd = _mm256_unpackhi_pd(xs, ys);
    const __m256d z_even = _mm256_unpacklo_pd(zs, zero), z_odd = _mm256_unpackhi_pd(zs, zero);
    const auto add = [&](int lane, __m256d point) {
      double* const to = points + offsets[first + lane];
      _mm256_store_pd(to, _mm256_add_pd(_mm256_load_pd(to), point));
    };
    add(0, _mm256_permute2f128_pd(xy_even, z_even, 0x20));
    add(1, _mm256_permute2f128_pd(xy_odd, z_odd, 0x20));
    add(2, _mm256_permute2f128_pd(xy_even, z_even, 0x31));
    add(3, _mm256_permute2f128_pd(xy_odd, z_odd, 0x31));
  }
#else
  for (int lane = 0; lane < lanes<double>; ++lane) {
    points[offsets[lane]] += x[lane];
    points[offsets[lane] + 1] += y[lane];
    points[offsets[lane] + 2] += z[lane];
  }
#endif
}

#if defined(__AVX512DQ__) && !defined(LISSOM_SCALAR_PACKS)
#define LISSOM_SPREADS_LANES

/// Moves consecutive lanes of two packs, from `first` on, to those that have a bit in the mask. The others
/// become zero.
class LaneSpread {
 public:
  LISSOM_INLINE LaneSpread(unsigned mask, int first)
      : mask_(mask),
        from_(_mm512_maskz_expand_epi64(
            mask_, _mm512_add_epi64(_mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7), _mm512_set1_epi64(first)))) {}

  LISSOM_INLINE Pack<double> operator()(const Pack<double>& low, const Pack<double>& high) const {
    return _mm512_maskz_permutex2var_pd(mask_, low, from_, high);
  }

 private:
  __mmask8 mask_;
  __m512i from_;
};
#endif

/// Writes each lane to the matrix `to(lane)`.
template <class To>
LISSOM_INLINE void store_matrices(const Matrix3<Pack<double>>& value, const To& to) {
  const Pack<double> packs[]{value.x.x, value.x.y, value.x.z, value.y.x,
                             value.y.y, value.y.z, value.z.x, value.z.y};
#if defined(__AVX512DQ__) && !defined(LISSOM_SCALAR_PACKS)
  // Three perfect shuffles transpose the first eight entries.
  const __m512i low = _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11),
                high = _mm512_setr_epi64(4, 12, 5, 13, 6, 14, 7, 15);
  const auto shuffled = [&](const auto& rows) {
    std::array<Pack<double>, 8> next;
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i)
      next[i] = _mm512_permutex2var_pd(rows[i / 2], i % 2 == 0 ? low : high, rows[i / 2 + 4]);
    return next;
  };
  const std::array<Pack<double>, 8> columns = shuffled(shuffled(shuffled(packs)));
#pragma GCC unroll 8
  for (int lane = 0; lane < 8; ++lane) store(&to(lane).x.x, columns[lane]);
#else
  double entries[8][lanes<double>];
  for (int i = 0; i < 8; ++i) store(entries[i], packs[i]);
  for (int lane = 0; lane < lanes<double>; ++lane) {
    const auto entry = [&](int i) { return entries[i][lane]; };
    to(lane) = {{entry(0), entry(1), entry(2)}, {entry(3), entry(4), entry(5)}, {entry(6), entry(7), 0}};
  }
#endif
  double last[lanes<double>];
  store(last, value.z.z);
  for (int lane = 0; lane < lanes<double>; ++lane) to(lane).z.z = last[lane];
}

/// Loads three consecutive packs.
template <class Real>
LISSOM_INLINE Vector3<Pack<Real>> load_vector(const Real* from) {
  return {load(from), load(from + lanes<Real>), load(from + 2 * lanes<Real>)};
}

}  // namespace lissom
