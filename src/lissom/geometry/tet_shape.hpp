// The shape functions and the quadrature of tets with 4 nodes and with 10, over any scalar.
#pragma once

#include <array>
#include <utility>

#include "lissom/geometry/mesh.hpp"

namespace lissom {

/// The ends of the edges on which nodes 4 to 9 lie, in the order of VTK and of Abaqus.
inline constexpr std::array<std::array<int, 2>, 6> tet_edges{
    {{0, 1}, {1, 2}, {0, 2}, {0, 3}, {1, 3}, {2, 3}}};

/// {make(0), make(1), ...}. To zero an array of packs first would take a kernel a third of its time.
template <int N, class Make, int... I>
LISSOM_INLINE auto array_of(const Make& make, std::integer_sequence<int, I...> /*places*/ = {}) {
  if constexpr (sizeof...(I) == 0) {
    return array_of<N>(make, std::make_integer_sequence<int, N>());
  } else {
    return std::array{make(std::integral_constant<int, I>())...};
  }
}

template <int N>
struct TetShape;

template <>
struct TetShape<4> {
  static constexpr int points = 1;

  /// The derivatives of a field by the three edges from corner 0, at each point.
  template <class S>
  LISSOM_INLINE static std::array<Matrix3<S>, 1> edges(const std::array<Vector3<S>, 4>& x) {
    return {Matrix3<S>{x[1] - x[0], x[2] - x[0], x[3] - x[0]}};
  }

  /// The transpose of `edges`.
  template <class S>
  LISSOM_INLINE static std::array<Vector3<S>, 4> to_nodes(const std::array<Matrix3<S>, 1>& by) {
    return {-(by[0].x + by[0].y + by[0].z), by[0].x, by[0].y, by[0].z};
  }

  /// The share of each point's value in that of a node.
  static constexpr double extrapolation(int /*node*/, int /*point*/) { return 1; }

  static constexpr double lumped_mass(int /*node*/) { return 0.25; }

  /// The means of the products of two shape functions, times a value at each node.
  template <class S, class Value>
  LISSOM_INLINE static std::array<Value, 4> mass_product(const std::array<Value, 4>& u) {
    const Value sum = u[0] + u[1] + u[2] + u[3];
    return {S(0.05) * (u[0] + sum), S(0.05) * (u[1] + sum), S(0.05) * (u[2] + sum), S(0.05) * (u[3] + sum)};
  }
};

template <>
struct TetShape<10> {
  static constexpr int points = 4;
  /// Point k has the barycentric coordinate `far` at each corner, and `lead` more at corner k.
  static constexpr double far = 0.1381966011250105, lead = 1 - 4 * far;
  /// The node between two corners, or the corner itself.
  static constexpr std::array<std::array<int, 4>, 4> between{
      {{0, 4, 6, 7}, {4, 1, 5, 8}, {6, 5, 2, 9}, {7, 8, 9, 3}}};

  template <class S>
  LISSOM_INLINE static std::array<Matrix3<S>, 4> edges(const std::array<Vector3<S>, 10>& nodes) {
    // Differences keep the digits far from the origin.
    const auto x = array_of<10>([&](auto i) { return i == 0 ? Vector3<S>() : nodes[i] - nodes[0]; });
    const auto common = array_of<4>([&](auto k) {
      return S(4 * far) * (x[between[k][0]] + x[between[k][1]] + x[between[k][2]] + x[between[k][3]]) - x[k];
    });
    return array_of<4>([&](auto q) {
      const auto edge = [&](int k) {
        return common[k] - common[0] + S(4 * lead) * (x[between[k][q]] - x[between[0][q]]);
      };
      return Matrix3<S>{edge(1), edge(2), edge(3)};
    });
  }

  template <class S>
  LISSOM_INLINE static std::array<Vector3<S>, 10> to_nodes(const std::array<Matrix3<S>, 4>& by) {
    const auto at = [&](int k, int q) { return k > 0 ? by[q][k - 1] : -(by[q].x + by[q].y + by[q].z); };
    const auto total = array_of<4>([&](auto k) { return at(k, 0) + at(k, 1) + at(k, 2) + at(k, 3); });
    return array_of<10>([&](auto i) {
      if constexpr (i < 4) {
        return S(4 * far - 1) * total[i] + S(4 * lead) * at(i, i);
      } else {
        constexpr int a = tet_edges[i - 4][0], b = tet_edges[i - 4][1];
        return S(4 * far) * (total[a] + total[b]) + S(4 * lead) * (at(a, b) + at(b, a));
      }
    });
  }

  static constexpr double extrapolation(int node, int point) {
    if (node < 4) return (double(node == point) - far) / lead;
    return (extrapolation(tet_edges[node - 4][0], point) + extrapolation(tet_edges[node - 4][1], point)) / 2;
  }

  /// The consistent matrix's diagonal, scaled to the whole mass (Hinton, Rock and Zienkiewicz 1976).
  static constexpr double lumped_mass(int node) { return node < 4 ? 1.0 / 36 : 4.0 / 27; }

  /// The mean of a shape function: a node's share of the weight.
  static constexpr double weight_share(int node) { return node < 4 ? -0.05 : 0.2; }

  template <class S, class Value>
  LISSOM_INLINE static std::array<Value, 10> mass_product(const std::array<Value, 10>& u) {
    constexpr std::array opposite{9, 7, 8, 5, 6, 4};
    constexpr double unit = 1.0 / 420;
    const Value corners = u[0] + u[1] + u[2] + u[3], middles = u[4] + u[5] + u[6] + u[7] + u[8] + u[9];
    const Value on_corner = S(unit) * corners - S(6 * unit) * middles,
                on_middle = S(16 * unit) * middles - S(6 * unit) * corners;
    return array_of<10>([&](auto i) -> Value {
      if constexpr (i < 4) {
        return on_corner + S(3 * unit) * u[i] +
               S(2 * unit) * (u[between[i][0]] + u[between[i][1]] + u[between[i][2]] + u[between[i][3]]);
      } else {
        return on_middle + S(2 * unit) * (u[tet_edges[i - 4][0]] + u[tet_edges[i - 4][1]]) +
               S(16 * unit) * u[i] - S(8 * unit) * u[opposite[i - 4]];
      }
    });
  }
};

template <std::size_t N, class Value>
std::array<Value, N> gathered(const std::vector<Value>& field, const std::array<Index, N>& nodes) {
  return array_of<N>([&](auto i) { return field[nodes[i]]; });
}

template <std::size_t N>
auto edges_at_points(const Field& field, const std::array<Index, N>& nodes) {
  return TetShape<N>::edges(gathered(field, nodes));
}

/// The volume for which a point with these edges stands.
template <int N>
double point_volume(const Mat3& edges) {
  return determinant(edges) / (6 * TetShape<N>::points);
}

/// The least of those of a tet's points.
template <std::size_t N>
double least_point_volume(const std::array<Vec3, N>& nodes) {
  double least = Bounds::far;
  for (const Mat3& edges : TetShape<N>::edges(nodes)) least = std::min(least, point_volume<N>(edges));
  return least;
}

template <std::size_t N>
double tet_volume(const Field& field, const std::array<Index, N>& nodes) {
  double volume = 0;
  for (const Mat3& edges : edges_at_points(field, nodes)) volume += point_volume<N>(edges);
  return volume;
}

/// Adds the gradient of weight x that volume.
template <std::size_t N>
void add_volume_gradient(const Field& field, const std::array<Index, N>& nodes, double weight,
                         Field& gradient) {
  auto by_edges = edges_at_points(field, nodes);
  for (Mat3& one : by_edges) one = weight / (6 * TetShape<N>::points) * cofactor(one);
  const std::array by_nodes = TetShape<N>::to_nodes(by_edges);
  for (std::size_t i = 0; i < N; ++i) gradient[nodes[i]] += by_nodes[i];
}

}  // namespace lissom
