// What lies within a cup's lip, in doubles or on the tape.
#pragma once

#include <numbers>
#include <span>
#include <utility>

#include "lissom/geometry/mesh.hpp"
#include "lissom/math/dual.hpp"
#include "lissom/math/tape.hpp"

namespace lissom::suction {

/// A triangle's corners, or a point's shares of them.
template <class S>
using Corners = std::array<Vector3<S>, 3>;

/// The convex part of a triangle that lies in a wedge.
template <class S>
struct Piece {
  /// Those below 3 are the triangle's own sides.
  enum Side : std::uint8_t { lip = 3, spoke };
  struct Corner {
    Vector3<S> shares;
    int side = 0;  ///< on which it goes on to the next
  };

  std::span<const Corner> corners() const { return {all.data(), count}; }
  const Corner& after(const Corner& one) const { return all[(&one - all.data() + 1) % count]; }

  /// Keeps the part where a linear function with these values at the triangle's corners is positive. Within
  /// `rounding` it counts as zero, so that no cut between two such points has derivatives without bound.
  void clip(const Vector3<S>& values, Side side, double rounding) {
    std::array<S, 8> heights;
    for (std::size_t i = 0; i < count; ++i) {
      heights[i] = dot(all[i].shares, values);
      if (std::abs(value_of(heights[i])) <= rounding) heights[i] = heights[i] - value_of(heights[i]);
    }
    const std::array before = all;
    const std::size_t had = std::exchange(count, 0);
    for (std::size_t i = 0; i < had && count + 2 <= all.size(); ++i) {
      const std::size_t next = (i + 1) % had;
      const bool is_in = value_of(heights[i]) > 0;
      if (is_in) all[count++] = before[i];
      if (is_in == (value_of(heights[next]) > 0)) continue;
      const S part = heights[i] / (heights[i] - heights[next]);
      all[count++] = {before[i].shares + part * (before[next].shares - before[i].shares),
                      is_in ? side : before[i].side};
    }
  }

  /// The integral of each corner's share over it, over the triangle's area.
  Vector3<S> weights() const {
    Vector3<S> sum;
    for (std::size_t i = 2; i < count; ++i) {
      const Vector3<S>&a = all[0].shares, &b = all[i - 1].shares, &c = all[i].shares;
      sum += dot(a, cross(b, c)) / 3 * (a + b + c);
    }
    return sum;
  }

  std::array<Corner, 8> all{{{{1, 0, 0}, 0}, {{0, 1, 0}, 1}, {{0, 0, 1}, 2}}};
  std::size_t count = 3;
};

/// A closed line, and the prism that it sweeps along its axis. That is a ring of wedges, one for each edge.
template <class S>
class Lip {
 public:
  /// `at(vertex)` is a position.
  Lip(std::span<const Index> vertices, const auto& at) {
    using std::sqrt;
    // The hub is a little off the centre, or the spokes would lie along the edges of a symmetric mesh.
    double total = 0;
    for (const Index vertex : vertices) {
      const double weight =
          1 + 0.1 * std::fmod(std::numbers::phi * double(points.size() * points.size()), 1.0);
      points.push_back(at(vertex));
      hub_ += S(weight) * points.back();
      total += weight;
    }
    hub_ = hub_ / S(total);
    for (std::size_t i = 0; i < size(); ++i) axis += S(0.5) * cross(points[i] - hub_, point_after(i) - hub_);
    area = sqrt(squared_norm(axis));
    axis = axis / area;
    for (std::size_t i = 0; i < size(); ++i) {
      inward_.push_back(cross(axis, point_after(i) - points[i]));
      onward_.push_back(cross(axis, points[i] - hub_));
    }
  }

  std::size_t size() const { return points.size(); }
  const Vector3<S>& point_after(std::size_t i) const { return points[after(i)]; }

  /// Whether it goes round its hub without turning back, as the wedges need.
  bool is_round() const {
    for (std::size_t i = 0; i < size(); ++i) {
      if (!(value_of(dot(inward_[i], hub_ - points[i])) > 0)) return false;
    }
    return true;
  }

  /// Whether all of a triangle lies beyond one of a wedge's planes. Most do.
  bool misses(const Corners<S>& x, std::size_t wedge) const {
    for (int plane = planes; plane-- > 0;) {
      const Vector3<S> heights = heights_of(x, wedge, plane);
      if (heights.x <= 0 && heights.y <= 0 && heights.z <= 0) return true;
    }
    return false;
  }

  /// The lip cuts first, so that two triangles agree on which side of it their common corners are.
  Piece<S> piece_of(const Corners<S>& x, std::size_t wedge) const {
    Piece<S> piece;
    for (int plane = 0; plane < planes; ++plane)
      piece.clip(heights_of(x, wedge, plane), plane == 0 ? Piece<S>::lip : Piece<S>::spoke,
                 1e-10 * value_of(area));
    return piece;
  }

  /// How far along an edge, from 0 to 1, lies the point that the axis leads to from this one.
  S share_above(const Vector3<S>& point, std::size_t edge) const {
    const Vector3<S> along = cross(inward_[edge], axis);
    return dot(along, point - points[edge]) / squared_norm(along);
  }
  Vector3<S> point_on(std::size_t edge, const S& share) const {
    return points[edge] + share * (point_after(edge) - points[edge]);
  }

  std::vector<Vector3<S>> points;
  Vector3<S> axis;  ///< unit, away from the cup
  S area;           ///< as seen along that

 private:
  static constexpr int planes = 3;  // of a wedge: the lip's, and its two spokes'

  // Positive towards the wedge's inside.
  Vector3<S> heights_of(const Corners<S>& x, std::size_t wedge, int plane) const {
    const Vector3<S> normal = plane == 0   ? inward_[wedge]
                              : plane == 1 ? onward_[wedge]
                                           : -onward_[after(wedge)];
    const Vector3<S>& base = plane == 0 ? points[wedge] : hub_;
    return {dot(normal, x[0] - base), dot(normal, x[1] - base), dot(normal, x[2] - base)};
  }
  std::size_t after(std::size_t i) const { return i + 1 < size() ? i + 1 : 0; }

  Vector3<S> hub_;
  std::vector<Vector3<S>> inward_, onward_;  // across each edge, and across the spoke to its start
};

template <class S>
Vector3<S> point_of(const Corners<S>& x, const Vector3<S>& shares) {
  return shares.x * x[0] + shares.y * x[1] + shares.z * x[2];
}

}  // namespace lissom::suction
