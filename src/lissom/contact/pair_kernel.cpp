#include "lissom/contact/pair_kernel.hpp"

#include <utility>

#include "lissom/contact/hit.hpp"
#include "lissom/math/pack.hpp"

namespace lissom {
namespace {

using P = Pack<double>;
constexpr int width = lanes<double>;

template <class Column>
LISSOM_INLINE void fill_up(Column& column, int count) {
  for (int i = count; i % width != 0; ++i) column[i] = column[count - 1];
}

template <std::size_t... Lane>
LISSOM_INLINE Vector3<P> corner_of(const std::array<Index, 4>* pairs, int corner, const Vec3* points,
                                   std::index_sequence<Lane...>) {
  return {P{points[pairs[Lane][corner]].x...}, P{points[pairs[Lane][corner]].y...},
          P{points[pairs[Lane][corner]].z...}};
}

LISSOM_INLINE BasicCorners<P> corners_of(const PairBlock& block, int first, const Vec3* points) {
  const auto corner = [&](int i) {
    return corner_of(&block.points[first], i, points, std::make_index_sequence<width>());
  };
  return {corner(0), corner(1), corner(2), corner(3)};
}

LISSOM_INLINE void store_nearest(PairBlock& block, int first, const BasicClosest<P>& nearest) {
  store(&block.distance[first], nearest.distance);
  for (int axis = 0; axis < 3; ++axis) store(&block.normal[axis][first], nearest.normal[axis]);
  for (int i = 0; i < 4; ++i) store(&block.weights[i][first], nearest.weights[i]);
}

LISSOM_KERNEL void measure(PairBlock& block, const Vec3* points) {
  fill_up(block.points, block.count);
  for (int first = 0; first < block.count; first += width)
    store_nearest(block, first, closest_points(block.primitives, corners_of(block, first, points)));
}

// The plane that parts a pair at the start, then that at the end, and one that turns between them.
LISSOM_KERNEL void bound(PairBlock& block, const Vec3* from, const Vec3* to, double enough) {
  const Primitives primitives = block.primitives;
  fill_up(block.points, block.count);
  for (int first = 0; first < block.count; first += width) {
    const BasicPassage<P> passage{primitives, corners_of(block, first, from), corners_of(block, first, to)};
    const auto along = [&](const Vector3<P>& normal) {
      return min(distance_along(normal, primitives, passage.from),
                 distance_along(normal, primitives, passage.to));
    };
    const Moment<P> start(primitives, passage.from, P(0));
    P least = along(start.normal);
    if (any(least <= P(enough))) {
      const Moment<P> end(primitives, passage.to, P(1));
      least =
          select(least <= P(enough), max(least, max(along(end.normal), distance_between(start, end))), least);
    }
    store(&block.distance[first], start.distance);
    store(&block.bound[first], least);
  }
}

LISSOM_KERNEL void hit(PairBlock& block, const Vec3* from, const Vec3* to, double kept) {
  fill_up(block.points, block.count);
  fill_up(block.radius, block.count);
  fill_up(block.range, block.count);
  for (int first = 0; first < block.count; first += width) {
    const BasicPassage<P> passage{block.primitives, corners_of(block, first, from),
                                  corners_of(block, first, to)};
    const Hit<P> found = hit_of(passage, load(&block.radius[first]), kept, load(&block.range[first]));
    store(&block.time[first], found.time);
    store_nearest(block, first, found.nearest);
  }
}

}  // namespace

template <>
PairKernels pair_kernels<compiled_set>() {
  return {measure, bound, hit};
}

}  // namespace lissom
