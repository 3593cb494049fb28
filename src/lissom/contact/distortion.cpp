// For any matrix A, write each point as x = A X + r, with X its place in the snapshot. The vector between two
// primitives is then A times one such vector in the snapshot, plus a difference of two means of r. So it is
// no shorter than A's least singular value times the old distance, less the spread of r. On a straight path A
// and r may be interpolated, and the spread is greatest at an end. The choice of A affects only the speed.
#include "lissom/contact/distortion.hpp"

namespace lissom {
namespace {

// A lower bound on the least eigenvalue of A^T A, from its mean and its deviator.
double least_squared_stretch(const Mat3& map) {
  const Mat3 metric = transposed(map) * map;
  const double mean = trace(metric) / 3;
  return mean - std::sqrt(squared_norm(metric - Mat3::diagonal(mean)) * (2.0 / 3));
}

template <class Measure>
Index greatest(const Patch& first, const Patch& second, const Measure& measure) {
  Index best = first.points[0];
  double most = 0;
  for (const Patch* patch : {&first, &second}) {
    for (const Index point : patch->points) {
      const double value = measure(point);
      if (value > most) best = point;
      most = std::max(most, value);
    }
  }
  return best;
}

}  // namespace

double least_scale(const Mat3& start, const Mat3& end) {
  // |A(t) v|^2 = (1 - t) |A(0) v|^2 + t |A(1) v|^2 - t (1 - t) |(A(1) - A(0)) v|^2
  const double squared =
      std::min(least_squared_stretch(end), least_squared_stretch(start)) - squared_norm(end - start) / 4;
  return squared > 1e-6 ? std::sqrt(std::min(squared, 1.0)) : 0;
}

void Snapshot::take(const Patch& first, const Patch& second, const Field& points) {
  const Vec3 origin = points[first.points[0]];
  places_.resize(3 * (first.points.size() + (&first == &second ? 0 : second.points.size())));
  double* place = places_.data();
  const auto take_all = [&](const Patch& patch) {
    for (int axis = 0; axis < 3; ++axis) {
      for (const Index point : patch.points) *place++ = points[point][axis] - origin[axis];
    }
  };
  take_all(first);
  if (&first != &second) take_all(second);
  anchor_count_ = 0;
  if (first.object == second.object) choose_anchors(first, second, points);
  if (anchor_count_ > 0) inverse_edges_ = inverse(anchor_edges(points));
}

// Each anchor is the point that is farthest from the span of those before it.
void Snapshot::choose_anchors(const Patch& first, const Patch& second, const Field& points) {
  Index &a = anchors_[0], &b = anchors_[1], &c = anchors_[2], &d = anchors_[3];
  a = greatest(first, second, [&](Index i) { return squared_norm(points[i] - points[first.points[0]]); });
  b = greatest(first, second, [&](Index i) { return squared_norm(points[i] - points[a]); });
  const Vec3 line = points[b] - points[a];
  c = greatest(first, second, [&](Index i) { return squared_norm(cross(line, points[i] - points[a])); });
  const Vec3 normal = cross(line, points[c] - points[a]);
  d = greatest(first, second, [&](Index i) { return std::abs(dot(normal, points[i] - points[a])); });
  if (!(norm(normal) > 1e-3 * squared_norm(line))) return;
  const double width = norm(normal) / norm(line), height = dot(normalized(normal), points[d] - points[a]);
  anchor_count_ = std::abs(height) > 0.4 * width ? 4 : 3;
}

Mat3 Snapshot::anchor_edges(const Field& points) const {
  const auto& [a, b, c, d] = anchors_;
  const Vec3 first = points[b] - points[a], second = points[c] - points[a];
  if (anchor_count_ == 4) return {first, second, points[d] - points[a]};
  const Vec3 normal = cross(first, second);
  const double length = norm(normal);
  return {first, second, length > 0 ? normal / std::sqrt(length) : normal};
}

Distortion Snapshot::distortion(const PatchKernels& kernels, const Patch& first, const Patch& second,
                                const Path& path) const {
  const auto spread = [&](const Field& points, const Mat3& map) {
    const Bounds own = kernels.residuals(first, points.data(), places_.data(), map);
    if (&first == &second) return farthest(own, own);
    return farthest(own, kernels.residuals(second, points.data(), &places_[3 * first.points.size()], map));
  };
  const auto map_to = [&](const Field& points) {
    return anchor_count_ > 0 ? anchor_edges(points) * inverse_edges_ : Mat3::identity();
  };
  const Mat3 end = map_to(path.to);
  const double end_spread = spread(path.to, end);
  if (path.is_still()) return {least_scale(end, end), end_spread, end_spread};
  const Mat3 start = map_to(path.from);
  return {least_scale(start, end), std::max(spread(path.from, start), end_spread), end_spread};
}

}  // namespace lissom
