#include "lissom/terms/bending/bending_kernel.hpp"

#include <numbers>

#include "lissom/math/dual.hpp"
#include "lissom/math/pack.hpp"
#include "lissom/terms/bending/hinge.hpp"

namespace lissom {
namespace {

using P = Pack<double>;
using std::numbers::pi;
constexpr int width = lanes<double>;

// atan2, which is zero at the origin. It takes one division, where xsimd's takes four.
LISSOM_INLINE P angle_of(const P& sine, const P& cosine) {
  const P y = abs(sine), x = abs(cosine);
  const auto is_steep = y > x;
  const P low = select(is_steep, x, y), high = select(is_steep, y, x) + P(std::numeric_limits<double>::min());
  const auto is_wide = low > P(std::numbers::sqrt2 - 1) * high;
  const P tangent = select(is_wide, low - high, low) / select(is_wide, low + high, high);
  // Gregory's series reaches rounding in 20 terms within pi / 8. Its halves are summed side by side.
  const P square = tangent * tangent, fourth = square * square;
  P plus(0.0), minus(0.0);
#pragma GCC unroll 10
  for (int power = 37; power > 0; power -= 4) {
    plus = plus * fourth + P(1.0 / power);
    minus = minus * fourth + P(1.0 / (power + 2));
  }
  P angle = tangent * (plus - square * minus) + select(is_wide, P(pi / 4), P(0.0));
  angle = select(is_steep, P(pi / 2) - angle, angle);
  return copysign(select(cosine < P(0.0), P(pi) - angle, angle), sine);
}

LISSOM_INLINE std::array<Vector3<P>, 4> corners_of(const HingeBlock& block, int first, const double* points) {
  return {load_points(points, block.corners[0] + first), load_points(points, block.corners[1] + first),
          load_points(points, block.corners[2] + first), load_points(points, block.corners[3] + first)};
}

template <class S>
LISSOM_INLINE HingeShape<S> shape_of(const HingeBlock& block, int first,
                                     const std::array<Vector3<S>, 4>& corners) {
  return {corners, {S(load(block.crush[0] + first)), S(load(block.crush[1] + first))}};
}

LISSOM_KERNEL void measure(HingeBlock& block, int count, const double* points, double* turns) {
  for (int first = 0; first < count; first += width) {
    const HingeShape<P> shape = shape_of(block, first, corners_of(block, first, points));
    P excess = angle_of(shape.sine(), shape.cosine()) - load(block.rest_angle + first);
    const P beyond = excess - load(block.branch + first);
    excess -= select(abs(beyond) > P(pi), copysign(P(2 * pi), beyond), P(0.0));
    store(block.excess + first, excess);
    store(turns + first, shape.fade() * excess);
  }
}

// The weighted sum of the values at two neighbours, from `column` on.
template <int N>
LISSOM_INLINE P weighted_pair(const HingeTable<std::uint32_t, 4>& places,
                              const HingeTable<double, N>& weights, int first, int column,
                              const double* values) {
  return load(&weights(first, column)) * gather(values, &places(first, column)) +
         load(&weights(first, column + 1)) * gather(values, &places(first, column + 1));
}

LISSOM_KERNEL void tilt(const PlateTables& plate, int begin, int end, const double* turns, double* tilts) {
  for (int first = begin; first < end; first += width) {
    const P turn = load(turns + first);
    const P fraction = load(&plate.shares(first, PlateTables::own)) * turn +
                       weighted_pair(plate.neighbours, plate.shares, first, 0, turns) +
                       weighted_pair(plate.neighbours, plate.shares, first, 2, turns);
    store(tilts + first, fraction);
    store(tilts + plate.padded_count + first, turn - fraction);
  }
}

LISSOM_KERNEL void resist(const PlateTables& plate, int begin, int end, const double* tilts, double* moments,
                          double* imbalances) {
  for (int first = begin; first < end; first += width) {
    const auto moment_on = [&](int side) {
      return load(&plate.stiffnesses(first, PlateTables::own + side)) *
                 load(tilts + side * plate.padded_count + first) +
             weighted_pair(plate.facing, plate.stiffnesses, first, 2 * side, tilts);
    };
    const P second = moment_on(1);
    store(imbalances + first, moment_on(0) - second);
    store(moments + first, second);
  }
}

LISSOM_KERNEL double balance(const PlateTables& plate, int begin, int end, const double* turns,
                             const double* imbalances, double* moments) {
  P work(0.0);
  for (int first = begin; first < end; first += width) {
    const P moment = load(moments + first) +
                     load(&plate.shares(first, PlateTables::own)) * load(imbalances + first) +
                     weighted_pair(plate.neighbours, plate.returns, first, 0, imbalances) +
                     weighted_pair(plate.neighbours, plate.returns, first, 2, imbalances);
    store(moments + first, moment);
    work += moment * load(turns + first);
  }
  return sum_of_lanes(work) / 2;
}

LISSOM_KERNEL void spread(const HingeBlock& block, int count, const double* points, const double* moments,
                          double* sums) {
  for (int first = 0; first < count; first += width) {
    const HingeShape<P> shape = shape_of(block, first, corners_of(block, first, points));
    const P excess = load(block.excess + first), moment = load(moments + first);
    const auto slopes =
        any(shape.fade() < P(1.0)) ? shape.slopes(excess, moment) : shape.slopes<false>(excess, moment);
#pragma GCC unroll 4
    for (int corner = 0; corner < 4; ++corner)
      add_points(sums, block.corners[corner] + first, slopes[corner]);
  }
}

// The first corner's derivatives follow from the others', since a translation changes nothing.
LISSOM_KERNEL void curve(const HingeBlock& block, int begin, const double* points, const double* moments,
                         Stencil<4>* stencils) {
  using Number = Jet<P, 3>;
  for (int first = begin; first < begin + hinge_run; first += width, stencils += width) {
    const std::array<Vector3<P>, 4> corners = corners_of(block, first, points);
    const HingeShape<P> shape = shape_of(block, first, corners);
    const auto is_lost = shape.fade() == P(0.0);
    const auto angle_slopes = shape.slopes<false>(P(0.0), select(is_lost, P(0.0), P(1.0) / shape.fade()));
    const P moment = select(is_lost, P(0.0), load(moments + first));
    std::array<Matrix3<P>, 4> sums{};
#pragma GCC unroll 1
    for (int column = 1; column < 4; ++column) {
      std::array<Vector3<Number>, 4> varied;
      for (int i = 0; i < 4; ++i) {
        varied[i] = {corners[i].x, corners[i].y, corners[i].z};
        varied[i].x.slopes[0] = varied[i].y.slopes[1] = varied[i].z.slopes[2] = P(double(i == column));
      }
      Number excess(load(block.excess + first));
      excess.slopes = {angle_slopes[column].x, angle_slopes[column].y, angle_slopes[column].z};
      const auto by = shape_of(block, first, varied).slopes(excess, moment);
      for (int row = 0; row < 4; ++row) {
        const auto along = [&](int axis) {
          return Vector3<P>{by[row].x.slopes[axis], by[row].y.slopes[axis], by[row].z.slopes[axis]};
        };
        const Matrix3<P> change{along(0), along(1), along(2)};
        store_matrices(change, [&](int lane) -> Mat3& { return stencils[lane].blocks[row][column]; });
        sums[row] = sums[row] - change;
      }
    }
    for (int row = 0; row < 4; ++row)
      store_matrices(sums[row], [&](int lane) -> Mat3& { return stencils[lane].blocks[row][0]; });
  }
}

}  // namespace

template <>
BendingKernels bending_kernels<compiled_set>() {
  return {measure, tilt, resist, balance, spread, curve};
}

}  // namespace lissom
