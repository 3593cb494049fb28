#include "lissom/geometry/mass.hpp"

#include "lissom/geometry/surface.hpp"

namespace lissom {
namespace {

// Moments about a point near the mass, so that a shape far from the origin loses no digits.
class Sums {
 public:
  explicit Sums(const Vec3& origin) : origin_(origin) {}

  // For a uniform simplex of n corners c with the sum s, the mean of r r^T is
  //   (sum c c^T + s s^T) / (n (n + 1)).
  void add_simplex(double mass, std::initializer_list<Vec3> corners) {
    Vec3 sum;
    Mat3 squares;
    for (const Vec3& corner : corners) {
      sum += corner - origin_;
      squares += outer(corner - origin_, corner - origin_);
    }
    const auto count = double(corners.size());
    mass_ += mass;
    first_ += mass / count * sum;
    second_ += mass / (count * (count + 1)) * (squares + outer(sum, sum));
  }

  MassMoments central() const {
    return {mass_, origin_ + first_ / mass_, second_ - outer(first_ / mass_, first_)};
  }

 private:
  Vec3 origin_, first_;
  Mat3 second_;
  double mass_ = 0;
};

}  // namespace

MassMoments solid_moments(std::span<const Vec3> points, std::span<const Triangle> triangles) {
  const Vec3& apex = points[triangles.front()[0]];
  Sums sums(apex);
  for (const Triangle& face : triangles) {
    const double volume = dot(area_vector(points, face), points[face[0]] - apex) / 3;
    sums.add_simplex(volume, {apex, points[face[0]], points[face[1]], points[face[2]]});
  }
  return sums.central();
}

MassMoments shell_moments(std::span<const Vec3> points, std::span<const Triangle> triangles) {
  Sums sums(points[triangles.front()[0]]);
  for (const Triangle& face : triangles)
    sums.add_simplex(norm(area_vector(points, face)), {points[face[0]], points[face[1]], points[face[2]]});
  return sums.central();
}

MassMoments point_moments(std::span<const Vec3> points, std::span<const double> masses,
                          std::span<const Index> chosen) {
  Sums sums(points[chosen.front()]);
  for (const Index point : chosen) sums.add_simplex(masses[point], {points[point]});
  return sums.central();
}

}  // namespace lissom
