#include "lissom/geometry/predicates.hpp"

#include <array>
#include <limits>

namespace lissom {
namespace {

constexpr double rounding = std::numeric_limits<double>::epsilon() / 2;

// A sum held exactly, as doubles of ascending magnitude whose bits do not overlap.
class Expansion {
 public:
  void add(double value) {
    int kept = 0;
    for (int i = 0; i < size_; ++i) {
      const double sum = value + parts_[i];
      const double taken = sum - value;
      const double lost = (value - (sum - taken)) + (parts_[i] - taken);
      if (lost != 0) parts_[kept++] = lost;
      value = sum;
    }
    if (value != 0) parts_[kept++] = value;
    size_ = kept;
  }
  void add_product(double a, double b) {
    const double product = a * b;
    add(std::fma(a, b, -product));
    add(product);
  }
  void add_product(double a, double b, double c) {
    const double product = a * b;
    add_product(std::fma(a, b, -product), c);
    add_product(product, c);
  }
  void add_determinant(const Vec3& a, const Vec3& b, const Vec3& c) {
    for (int i = 0; i < 3; ++i) {
      const int j = (i + 1) % 3, k = (i + 2) % 3;
      add_product(a[i], b[j], c[k]);
      add_product(-a[i], b[k], c[j]);
    }
  }
  int sign() const { return size_ == 0 ? 0 : parts_[size_ - 1] > 0 ? 1 : -1; }

 private:
  std::array<double, 96> parts_;  // orient3d adds 24 products of four parts each
  int size_ = 0;
};

Vec3 magnitudes(const Vec3& a) { return {std::abs(a.x), std::abs(a.y), std::abs(a.z)}; }

}  // namespace

int orient2d(const Point2& a, const Point2& b, const Point2& c) {
  const double left = (b.x - a.x) * (c.y - a.y), right = (b.y - a.y) * (c.x - a.x);
  // Each term is rounded four times on its way into the result.
  const double error = 5 * rounding * (std::abs(left) + std::abs(right));
  if (std::abs(left - right) > error) return left > right ? 1 : -1;
  if (error == 0) return 0;
  Expansion exact;
  for (const auto& [from, to] : {std::pair{a, b}, std::pair{b, c}, std::pair{c, a}}) {
    exact.add_product(from.x, to.y);
    exact.add_product(-from.y, to.x);
  }
  return exact.sign();
}

int orient3d(const Vec3& a, const Vec3& b, const Vec3& c, const Vec3& d) {
  const Mat3 edges{b - a, c - a, d - a};
  const double estimate = determinant(edges);
  const Vec3 u = magnitudes(edges.x), v = magnitudes(edges.y), w = magnitudes(edges.z);
  // Each term is rounded at most eight times.
  const double error =
      9 * rounding * dot(u, {v.y * w.z + v.z * w.y, v.z * w.x + v.x * w.z, v.x * w.y + v.y * w.x});
  if (std::abs(estimate) > error) return estimate > 0 ? 1 : -1;
  if (error == 0) return 0;
  Expansion exact;
  exact.add_determinant(b, c, d);
  exact.add_determinant(c, a, d);
  exact.add_determinant(a, b, d);
  exact.add_determinant(b, a, c);
  return exact.sign();
}

bool on_triangle(const Vec3& point, const Vec3& a, const Vec3& b, const Vec3& c) {
  for (int axis = 0; axis < 3; ++axis) {
    const auto [low, high] = std::minmax({a[axis], b[axis], c[axis]});
    if (point[axis] < low || point[axis] > high) return false;
  }
  if (orient3d(a, b, c, point) != 0) return false;
  for (int axis = 0; axis < 3; ++axis) {
    const auto turn = [&](const Vec3& from, const Vec3& to) {
      return orient2d(projected(from, axis), projected(to, axis), projected(point, axis));
    };
    const auto [low, high] = std::minmax({turn(a, b), turn(b, c), turn(c, a)});
    if (low < 0 && high > 0) return false;
  }
  return true;
}

}  // namespace lissom
