// A linear or a quadratic tet, one at a time.
//
// Four constraints of volume would lock a quadratic tet near a Poisson's ratio of 1/2, and one alone leaves
// it too soft in bending. So up to lam = 3 mu acts at each point, and the rest on the tet's mean J:
//   energy = the sum of volume x law(F) over the points + the whole volume x rest/2 (mean J - 1)^2.
#pragma once

#include "lissom/energy/laws.hpp"
#include "lissom/geometry/tet_shape.hpp"
#include "lissom/model/model.hpp"

namespace lissom {

/// Over mu. With less, a beam whose cells are all cut one way drifts sideways. With more, a bonded pad is too
/// stiff.
inline constexpr double most_point_lam = 3;

template <int N>
struct TetElement {
  static constexpr int nodes = N, points = TetShape<N>::points;
  using Gradients = std::array<Mat3, points>;

  TetElement(const Model& model, Index tet) : material(model.material_of(tet)) {
    if constexpr (N == 10) {
      vertices = model.quadratic_nodes(tet);
    } else {
      vertices = model.tets[tet];
    }
    rest_inverses = edges_at_points(model.rest, vertices);
    for (int q = 0; q < points; ++q) {
      volume += volumes[q] = point_volume<N>(rest_inverses[q]);
      rest_inverses[q] = inverse(rest_inverses[q]);
    }
    if (points > 1) mean_lam = std::max(material.lam - most_point_lam * material.mu, 0.0);
    material.lam -= mean_lam;
  }

  /// At each point. Those of the positions are F.
  Gradients gradients_of(const Field& field) const {
    Gradients gradients = edges_at_points(field, vertices);
    for (int q = 0; q < points; ++q) gradients[q] = gradients[q] * rest_inverses[q];
    return gradients;
  }

  /// The transpose of that.
  std::array<Vec3, N> to_nodes(Gradients by) const {
    for (int q = 0; q < points; ++q) by[q] = by[q] * transposed(rest_inverses[q]);
    return TetShape<N>::to_nodes(by);
  }

  double mean_dilation(const Gradients& deformations) const {
    double sum = 0;
    for (int q = 0; q < points; ++q) sum += volumes[q] * (determinant(deformations[q]) - 1);
    return sum / volume;
  }

  std::array<Index, N> vertices;
  Material material;      ///< as it acts at the points
  double mean_lam = 0;    ///< the rest
  double multiplier = 0;  ///< a further tension, where that is eased
  Gradients rest_inverses;
  std::array<double, points> volumes{};
  double volume = 0;
};

template <class Use>
auto with_element(const Model& model, Index tet, const Use& use) {
  return model.is_quadratic(tet) ? use(TetElement<10>(model, tet)) : use(TetElement<4>(model, tet));
}

/// A quadratic tet's consistent mass matrix less the lumped one, over its mass, times a value at each node.
template <class S, class Value>
LISSOM_INLINE std::array<Value, 10> mass_excess_product(const std::array<Value, 10>& values) {
  const std::array<Value, 10> product = TetShape<10>::mass_product<S>(values);
  return array_of<10>(
      [&](auto i) -> Value { return product[i] - S(TetShape<10>::lumped_mass(i)) * values[i]; });
}

/// The slopes of the shape functions by the three edges, at each point.
template <int N>
auto reference_shapes() {
  std::array<std::array<Vec3, N>, TetShape<N>::points> shapes;
  for (std::size_t q = 0; q < shapes.size(); ++q) {
    std::array<Mat3, TetShape<N>::points> by{};
    by[q] = Mat3::identity();
    shapes[q] = TetShape<N>::to_nodes(by);
  }
  return shapes;
}

inline auto mass_excess_matrix() {
  std::array<std::array<double, 10>, 10> matrix{};
  for (int i = 0; i < 10; ++i) {
    matrix[i][i] = 1;
    matrix[i] = mass_excess_product<double>(matrix[i]);
  }
  return matrix;
}

}  // namespace lissom
