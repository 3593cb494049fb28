#include "lissom/model/model.hpp"

#include "lissom/geometry/surface.hpp"

namespace lissom {

Index Model::body_index_of(Index vertex) const {
  const auto is_before = [&](const Body& body) { return body.vertices.end <= vertex; };
  return Index(std::partition_point(bodies.begin(), bodies.end(), is_before) - bodies.begin());
}

Body& Model::add_solid(std::string name, const Mesh& mesh, std::span<const Material> body_materials,
                       std::span<const Index> mesh_tet_material) {
  const Index first_vertex = vertex_count();
  const auto first_tet = Index(tets.size());
  const auto first_face = Index(faces.size());
  const auto first_material = Index(materials.size());
  const auto shifted = [&](auto corners) {
    for (Index& corner : corners) corner += first_vertex;
    return corners;
  };

  rest.insert(rest.end(), mesh.vertices.begin(), mesh.vertices.end());
  materials.insert(materials.end(), body_materials.begin(), body_materials.end());
  mass.resize(rest.size(), 0.0);
  for (std::size_t i = 0; i < mesh.tets.size(); ++i) {
    tets.push_back(shifted(mesh.tets[i]));
    tet_material.push_back(first_material + (mesh_tet_material.empty() ? 0 : mesh_tet_material[i]));
    const double share = materials[tet_material.back()].density * signed_volume(rest, tets.back()) / 4;
    for (const Index corner : tets.back()) mass[corner] += share;
  }
  for (const Triangle& face : boundary_faces(mesh.tets, Index(mesh.vertices.size()))) {
    faces.push_back(shifted(face));
  }
  return bodies.emplace_back(Body{.name = std::move(name),
                                  .vertices = {first_vertex, vertex_count()},
                                  .tets = {first_tet, Index(tets.size())},
                                  .faces = {first_face, Index(faces.size())}});
}

}  // namespace lissom
