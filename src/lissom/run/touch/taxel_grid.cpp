#include "lissom/run/touch/taxel_grid.hpp"

#include <algorithm>
#include <cmath>

namespace lissom {
namespace {

// Convex. Each corner has the function's value as its z.
class Outline {
 public:
  Outline() = default;
  explicit Outline(const std::array<Vec3, 3>& corners) {
    for (const Vec3& corner : corners) add(corner);
  }

  std::span<const Vec3> corners() const { return std::span(corners_).first(count_); }

  // Its part on one side of a plane across an axis (Sutherland and Hodgman 1974).
  Outline cut(int axis, double bound, double side) const {
    Outline part;
    for (std::size_t i = 0; i < count_; ++i) {
      const Vec3 &from = corners_[i], &to = corners_[(i + 1) % count_];
      const double first = side * (from[axis] - bound), last = side * (to[axis] - bound);
      if (first >= 0) part.add(from);
      if (first * last < 0) part.add(from + first / (first - last) * (to - from));
    }
    return part;
  }

  // Calls `use(slice, part)` for the slices of unit width, out of so many from 0, that it may meet.
  template <class Use>
  void for_slices(int axis, Index slices, const Use& use) const {
    if (count_ < 3) return;
    const auto [low, high] = std::ranges::minmax(corners(), {}, [&](const Vec3& one) { return one[axis]; });
    const auto slice_at = [&](double at) { return Index(std::clamp(at, 0.0, double(slices))); };
    for (Index slice = slice_at(low[axis]); slice < slice_at(std::ceil(high[axis])); ++slice)
      use(slice, cut(axis, slice, 1).cut(axis, slice + 1, -1));
  }

 private:
  void add(const Vec3& corner) {
    if (count_ < corners_.size()) corners_[count_++] = corner;
  }

  std::array<Vec3, 8> corners_;  // a triangle gains at most one by each of five cuts
  std::size_t count_ = 0;
};

}  // namespace

void TaxelGrid::add_triangle(const std::array<Vec3, 3>& corners, const std::array<double, 3>& values,
                             TaxelShares& footprint) const {
  std::array<Vec3, 3> scaled;  // a taxel is the unit, so weights are fractions of its area
  for (std::size_t i = 0; i < 3; ++i)
    scaled[i] = {(corners[i].x / width + 0.5) * columns, (corners[i].y / height + 0.5) * rows, values[i]};
  Outline(scaled).cut(2, 0, 1).for_slices(1, rows, [&](Index row, const Outline& strip) {
    strip.for_slices(0, columns, [&](Index column, const Outline& part) {
      const std::span<const Vec3> fan = part.corners();
      double weight = 0;
      Vec3 moment;
      for (std::size_t i = 2; i < fan.size(); ++i) {
        const Vec3 &a = fan[0], &b = fan[i - 1], &c = fan[i], sum = a + b + c;
        const double area = std::abs(cross(b - a, c - a).z) / 2;
        weight += area / 3 * sum.z;
        moment += area / 12 * (a.z * a + b.z * b + c.z * c + sum.z * sum);
      }
      if (!(weight > 0)) return;
      const Vec3 center = moment / weight;
      footprint.push_back({row * columns + column,
                           weight,
                           {(center.x / columns - 0.5) * width, (center.y / rows - 0.5) * height, 0}});
    });
  });
}

void TaxelGrid::normalise(TaxelShares& footprint, const Vec3& place) const {
  constexpr double sliver = 1e-9;  // of the grid: a face that is seen from its edge has only rounding
  double sum = 0;
  for (const TaxelShare& share : footprint) sum += share.weight;
  if (sum > sliver * size()) {
    for (TaxelShare& share : footprint) share.weight /= sum;
    return;
  }
  footprint.clear();
  const double x = std::clamp((place.x / width + 0.5) * columns - 0.5, 0.0, columns - 1.0),
               y = std::clamp((place.y / height + 0.5) * rows - 0.5, 0.0, rows - 1.0);
  for (const Index row : {Index(y), Index(y) + 1}) {
    for (const Index column : {Index(x), Index(x) + 1}) {
      const double weight = (1 - std::abs(x - column)) * (1 - std::abs(y - row));
      if (weight > 0) footprint.push_back({row * columns + column, weight, {place.x, place.y, 0}});
    }
  }
}

// Newton's method. The centroid's derivative by the slope is the footprint's covariance.
void move_centroid(TaxelShares& footprint, const Vec3& wanted) {
  constexpr int most_rounds = 20;
  for (int round = 0; round < most_rounds; ++round) {
    Vec3 center;
    for (const TaxelShare& share : footprint) center += share.weight * share.center;
    Mat3 spread;
    for (const TaxelShare& share : footprint)
      spread += outer(share.weight * (share.center - center), share.center - center);
    const Vec3 miss{wanted.x - center.x, wanted.y - center.y, 0};
    const double size = trace(spread);
    if (!(size > 1e-12 * squared_norm(miss) && squared_norm(miss) > 1e-12 * size)) return;
    Vec3 slope = inverse((1 / size) * spread + Mat3::diagonal(1e-6)) * miss / size;
    double most = 1;  // so no weight changes by more than a factor of e in a round
    for (const TaxelShare& share : footprint)
      most = std::max(most, std::abs(dot(slope, share.center - center)));
    slope = slope / most;
    double sum = 0;
    for (TaxelShare& share : footprint) sum += share.weight *= std::exp(dot(slope, share.center - center));
    for (TaxelShare& share : footprint) share.weight /= sum;
  }
}

}  // namespace lissom
