// The kernels of tets, at each quadrature point and at each vertex. A tet's order is data: its shape
// functions and its mass matrix are tables that the host has made from `TetShape`.
#pragma once

#include "lissom/device/sparse.hpp"
#include "lissom/energy/energy_sums.hpp"
#include "lissom/energy/point_hessian.hpp"
#include "lissom/math/jacobi_rotations.hpp"

namespace lissom::device {

struct Element {
  Index first_node, first_point, material;
  std::int16_t nodes, points;
  double volume, mean_lam;  ///< as in `TetElement`
};

struct Point {
  Mat3 rest_inverse;
  double volume;
  Index element;
};

/// A node of an element.
struct Incidence {
  std::uint32_t element : 28, node : 4;
};

struct TetsView {
  static constexpr int most_nodes = 10;
  In<Element> elements;
  In<Point> points;
  In<Index> nodes;
  In<Material> materials;
  In<Vec3> shapes;  ///< by the three edges: a row for the linear tet, and one for each quadratic point
  In<double> mass_excess;
  In<std::size_t> first_incidence;  ///< for each vertex
  In<Incidence> incidences;

  LISSOM_DEVICE Vec3 shape(const Element& element, int point, int node) const {
    return shapes[(element.points > 1 ? point + 1 : 0) * most_nodes + node];
  }
  LISSOM_DEVICE Material material_of(const Element& element) const {
    Material material = materials[element.material];
    material.lam -= element.mean_lam;
    return material;
  }

  /// F. Differences keep the digits far from the origin.
  LISSOM_DEVICE Mat3 deformation(const Element& element, std::size_t point, const In<Vec3>& position) const {
    const Vec3 origin = position[nodes[element.first_node]];
    Mat3 edges;
    for (int i = 1; i < element.nodes; ++i) {
      edges += outer(position[nodes[element.first_node + i]] - origin,
                     shape(element, int(point - element.first_point), i));
    }
    return edges * points[point].rest_inverse;
  }

  /// The tet's change of volume, from the points' `ratios` of volume.
  LISSOM_DEVICE double growth(const Element& element, const In<double>& ratios) const {
    double sum = 0;
    for (Index point = element.first_point; point < element.first_point + element.points; ++point)
      sum += points[point].volume * (ratios[point] - 1);
    return sum;
  }
};

/// What changes from stage to stage.
struct StageView {
  In<Vec3> position, start, target;
  In<double> ratios;  ///< det F at each point, if any tet is quadratic
  Vec3 gravity;
  double inverse_dt, per_mass;
};

struct FindRatios {
  TetsView tets;
  In<Vec3> position;
  View<double> ratios;

  LISSOM_DEVICE void operator()(std::size_t point) const {
    ratios[point] = determinant(tets.deformation(tets.elements[tets.points[point].element], point, position));
  }
};

/// The energy at each point, and its slopes by the three edges.
template <class ElasticLaw>
struct FindStresses {
  TetsView tets;
  StageView stage;
  std::size_t first;
  View<Mat3> by_edges;

  LISSOM_DEVICE EnergySums operator()(std::size_t item) const {
    const std::size_t index = first + item;
    const Point& point = tets.points[index];
    const Element element = tets.elements[point.element];
    const Material material = tets.material_of(element);
    const Mat3 deformation = tets.deformation(element, index, stage.position);
    const double growth = element.mean_lam > 0 ? tets.growth(element, stage.ratios) : 0;
    const double tension = element.mean_lam / element.volume * growth;
    const Stressed elastic = elastic_response(ElasticLaw(), moduli_of<double>(ElasticLaw(), material),
                                              deformation, cofactor(deformation), tension);
    Stressed viscous{};
    if (const double rate = material.damping * stage.inverse_dt; rate > 0)
      viscous = viscous_response(rate, deformation, tets.deformation(element, index, stage.start));
    by_edges[index] = point.volume * (elastic.stress + viscous.stress) * transposed(point.rest_inverse);

    EnergySums sums{0, point.volume * elastic.energy, 0, point.volume * viscous.energy};
    if (index == element.first_point) {
      sums.elastic += 0.5 * tension * growth;
      bool is_inverted = determinant(deformation) <= 0;
      for (int other = 1; other < element.points; ++other) is_inverted |= stage.ratios[index + other] <= 0;
      sums.inverted_corners = is_inverted ? 4 : 0;
    }
    sums.total = sums.elastic + sums.viscous;
    return sums;
  }
};

/// A vertex's gradient and its share of an energy.
struct Pull {
  Vec3 gradient;
  double energy = 0;

  LISSOM_DEVICE void operator+=(const Pull& other) {
    gradient += other.gradient;
    energy += other.energy;
  }
};

/// With what a quadratic tet's consistent mass differs by from the lumped one.
struct GatherGradient {
  static constexpr int lanes = 4;
  TetsView tets;
  StageView stage;
  In<Mat3> by_edges;
  View<Vec3> gradient;
  View<double> energies;

  LISSOM_DEVICE Pull part(std::size_t vertex, int lane) const {
    Pull sum;
    for (std::size_t i = tets.first_incidence[vertex] + lane; i < tets.first_incidence[vertex + 1];
         i += lanes) {
      const Incidence at = tets.incidences[i];
      const Element element = tets.elements[at.element];
      for (int point = 0; point < element.points; ++point)
        sum.gradient += by_edges[element.first_point + point] * tets.shape(element, point, at.node);
      if (element.points == 1) continue;
      const double mass = tets.materials[element.material].density * element.volume;
      Vec3 inertial, weight;
      for (int node = 0; node < element.nodes; ++node) {
        const double excess = mass * tets.mass_excess[at.node * TetsView::most_nodes + node];
        const Index other = tets.nodes[element.first_node + node];
        inertial += excess * stage.per_mass * (stage.position[other] - stage.target[other]);
        weight += excess * stage.gravity;
      }
      sum += {inertial - weight, dot(stage.position[vertex] - stage.target[vertex], 0.5 * inertial - weight)};
    }
    return sum;
  }
  LISSOM_DEVICE void finish(std::size_t vertex, const Pull& sum) const {
    gradient[vertex] = sum.gradient;
    energies[vertex] = sum.energy;
  }
};

struct VertexEnergy {
  In<double> energies;
  LISSOM_DEVICE EnergySums operator()(std::size_t vertex) const { return {energies[vertex]}; }
};

/// The second derivatives at a point by two of its edges: the blocks 00, 01, 02, 11, 12 and 22.
struct alignas(16) Tangent {
  Mat3 blocks[6];
};

template <class ElasticLaw, Curvature Kind>
struct FindTangents {
  TetsView tets;
  StageView stage;
  std::size_t first;
  View<Tangent> tangents;
  View<Mat3> growths;  ///< the slopes of the point's volume by its edges

  LISSOM_DEVICE void operator()(std::size_t item) const {
    const std::size_t index = first + item;
    const Point& point = tets.points[index];
    const Element element = tets.elements[point.element];
    const Material material = tets.material_of(element);
    const Mat3 deformation = tets.deformation(element, index, stage.position);
    const Mat3 rows = transposed(point.rest_inverse);
    LawSlopes law = law_slopes(ElasticLaw(), material, deformation);
    if (element.mean_lam > 0) {
      law.first.z += element.mean_lam / element.volume * tets.growth(element, stage.ratios);
      growths[index] = point.volume * cofactor(deformation) * rows;
    }
    Stencil<3> stencil{};
    PointHessian<3, JacobiRotations>({rows.x, rows.y, rows.z}, deformation, point.volume, stencil)
        .add_material(material, law, stage.inverse_dt, Kind,
                      [&] { return tets.deformation(element, index, stage.start); });
    const auto& blocks = stencil.blocks;
    tangents[index] = {{blocks[0][0], blocks[0][1], blocks[0][2], blocks[1][1], blocks[1][2], blocks[2][2]}};
  }
};

/// The tets' Hessian, one block at a time. The threads of a row go through the same tets together.
struct BlockGatherer {
  TetsView tets;
  In<Tangent> tangents;
  In<Mat3> growths;
  double per_mass;

  LISSOM_DEVICE Mat3 operator()(Index row, Index column) const {
    Mat3 sum;
    for (std::size_t i = tets.first_incidence[row]; i < tets.first_incidence[row + 1]; ++i) {
      const Incidence at = tets.incidences[i];
      const Element element = tets.elements[at.element];
      int node = -1;
      for (int k = 0; k < element.nodes; ++k) node = tets.nodes[element.first_node + k] == column ? k : node;
      if (node < 0) continue;
      Vec3 row_growth, column_growth;
      for (int point = 0; point < element.points; ++point) {
        const Vec3 a = tets.shape(element, point, at.node), b = tets.shape(element, point, node);
        const Tangent tangent = tangents[element.first_point + point];
        const Mat3* const t = tangent.blocks;
        sum += a.x * b.x * t[0] + a.y * b.y * t[3] + a.z * b.z * t[5];
        sum += a.x * b.y * t[1] + a.x * b.z * t[2] + a.y * b.z * t[4];
        sum += transposed(a.y * b.x * t[1] + a.z * b.x * t[2] + a.z * b.y * t[4]);
        if (element.mean_lam == 0) continue;
        row_growth += growths[element.first_point + point] * a;
        column_growth += growths[element.first_point + point] * b;
      }
      if (element.points == 1) continue;
      const double mass = tets.materials[element.material].density * element.volume;
      sum += outer(element.mean_lam / element.volume * row_growth, column_growth) +
             Mat3::diagonal(per_mass * mass * tets.mass_excess[at.node * TetsView::most_nodes + node]);
    }
    return sum;
  }
};

}  // namespace lissom::device
