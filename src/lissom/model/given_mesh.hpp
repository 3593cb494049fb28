// The bodies' meshes as they were given, without the nodes that quadratic tets add. Users count in these.
#pragma once

#include "lissom/model/model.hpp"

namespace lissom {

/// All bodies in one numbering.
struct GivenMesh {
  explicit GivenMesh(const Model& model);

  std::vector<Index> nodes;      ///< for each vertex, the model's
  std::vector<Index> vertex_of;  ///< for each of the model's vertices in a body; edge nodes follow all others
  std::vector<Tet> tets;
  std::vector<Triangle> faces;
  std::vector<Index> model_faces;  ///< for each face, the first of the model's that lies in it

  /// Those among some of the model's.
  std::vector<Index> vertices_among(std::span<const Index> some) const;

  template <class Value>
  std::vector<Value> picked(const std::vector<Value>& of_model) const {
    std::vector<Value> values;
    values.reserve(nodes.size());
    for (const Index node : nodes) values.push_back(of_model[node]);
    return values;
  }
};

/// A body's, in the model's numbering.
std::vector<Triangle> given_faces(const Model& model, const Body& body);

/// How many of these vertices of the model were given.
Index given_count(const Model& model, std::span<const Index> some);
Index given_vertex_count(const Model& model);

/// Gives each edge node of a body the value that follows from those at its tet's corners.
void fill_edge_nodes(const Model& model, const Body& body, Field& values);

/// The transpose: adds their values to the corners'.
void gather_edge_nodes(const Model& model, const Body& body, Field& values);

/// A flat triangle, with the factor by which an integral over it counts.
struct WeightedTriangle {
  Triangle corners;
  double weight;
};

/// Flat triangles that stand for given faces in the integrals of a pressure. A quadratic face is 4/3 of its
/// four parts less 1/3 of the whole, by Richardson's extrapolation. That loads its nodes consistently, and
/// has its volume to first order in the bulges of its edges.
std::vector<WeightedTriangle> flat_triangles(const Model& model, std::span<const Triangle> faces);

}  // namespace lissom
