#include "lissom/model/given_mesh.hpp"

#include <algorithm>

namespace lissom {
namespace {

template <class Use>
void for_edge_shares(const Model& model, const Body& body, const Use& use) {
  const auto first = std::ranges::lower_bound(model.edge_nodes, body.vertices.begin, {}, &EdgeNode::vertex);
  for (const EdgeNode& node : std::span(first, body.edge_nodes)) {
    const Tet& tet = model.tets[node.tet];
    use(node.vertex, tet, middle_shares(model.rest, tet, node.ends, model.rest[node.vertex]));
  }
}

}  // namespace

GivenMesh::GivenMesh(const Model& model) : vertex_of(model.body_vertex_count()), tets(model.tets) {
  for (const Body& body : model.bodies) {
    for (Index node = body.vertices.begin; node < body.mesh_vertices().end; ++node) {
      vertex_of[node] = Index(nodes.size());
      nodes.push_back(node);
    }
    std::ranges::copy(given_faces(model, body), std::back_inserter(faces));
    for (Index face = body.faces.begin; face < body.faces.end; face += body.is_quadratic() ? 4 : 1)
      model_faces.push_back(face);
  }
  for (std::size_t i = 0; i < model.edge_nodes.size(); ++i)
    vertex_of[model.edge_nodes[i].vertex] = Index(nodes.size() + i);
  const auto renumber = [&](auto& corners) {
    for (Index& corner : corners) corner = vertex_of[corner];
  };
  std::ranges::for_each(tets, renumber);
  std::ranges::for_each(faces, renumber);
}

std::vector<Index> GivenMesh::vertices_among(std::span<const Index> some) const {
  std::vector<Index> vertices;
  for (const Index node : some) {
    if (vertex_of[node] < Index(nodes.size())) vertices.push_back(vertex_of[node]);
  }
  return vertices;
}

std::vector<Triangle> given_faces(const Model& model, const Body& body) {
  const std::span<const Triangle> own = model.faces_of(body);
  if (!body.is_quadratic()) return {own.begin(), own.end()};
  std::vector<Triangle> faces;
  for (std::size_t i = 0; i < own.size(); i += 4) faces.push_back({own[i][0], own[i + 1][1], own[i + 2][2]});
  return faces;
}

Index given_count(const Model& model, std::span<const Index> some) {
  return Index(std::ranges::count_if(some, [&](Index node) {
    return !std::ranges::binary_search(model.edge_nodes, node, {}, &EdgeNode::vertex);
  }));
}

Index given_vertex_count(const Model& model) {
  return model.body_vertex_count() - Index(model.edge_nodes.size());
}

void fill_edge_nodes(const Model& model, const Body& body, Field& values) {
  for_edge_shares(model, body, [&](Index node, const Tet& tet, const std::array<double, 4>& shares) {
    values[node] = {};
    for (int corner = 0; corner < 4; ++corner) values[node] += shares[corner] * values[tet[corner]];
  });
}

void gather_edge_nodes(const Model& model, const Body& body, Field& values) {
  for_edge_shares(model, body, [&](Index node, const Tet& tet, const std::array<double, 4>& shares) {
    for (int corner = 0; corner < 4; ++corner) values[tet[corner]] += shares[corner] * values[node];
  });
}

std::vector<WeightedTriangle> flat_triangles(const Model& model, std::span<const Triangle> faces) {
  std::vector<WeightedTriangle> triangles;
  for (const auto& [a, b, c] : faces) {
    const Index ab = model.node_between(a, b), bc = model.node_between(b, c), ca = model.node_between(c, a);
    triangles.push_back({{a, b, c}, ab < 0 ? 1 : -1.0 / 3});
    if (ab < 0) continue;
    for (const Triangle& part : {Triangle{a, ab, ca}, {ab, b, bc}, {ca, bc, c}, {ab, bc, ca}})
      triangles.push_back({part, 4.0 / 3});
  }
  return triangles;
}

}  // namespace lissom
