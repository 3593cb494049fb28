#include "lissom/model/topology.hpp"

#include "lissom/geometry/surface.hpp"
#include "lissom/math/disjoint_sets.hpp"

namespace lissom {

Topology::Topology(const Model& model) {
  const Index count = model.vertex_count();
  tets_at = Lists::collect(count, [&](const auto& add) {
    for (Index tet = 0; tet < Index(model.tets.size()); ++tet) {
      model.for_nodes(tet, [&](Index node) { add(node, tet); });
    }
  });
  faces_at = Lists::collect(count, [&](const auto& add) {
    for (const Body& body : model.bodies) {
      if (body.kind == Body::Kind::solid) continue;
      for (Index face = body.faces.begin; face < body.faces.end; ++face) {
        for (const Index corner : model.faces[face]) add(corner, face);
      }
    }
  });
  rigid_of.assign(count, -1);
  for (Index rigid = 0; rigid < Index(model.rigids.size()); ++rigid) {
    for (const Index embedded_vertex : model.rigids[rigid].embedded) rigid_of[embedded_vertex] = rigid;
    std::fill_n(rigid_of.begin() + model.rigids[rigid].first_control, 4, rigid);
  }
  carrier_of.assign(count, -1);
  for (Index index = 0; index < Index(model.carriers.size()); ++index) {
    const Carrier& carrier = model.carriers[index];
    std::fill_n(carrier_of.begin() + carrier.vertices.begin, carrier.vertices.size(), index);
    std::fill(carrier_of.begin() + carrier.corners.begin, carrier_of.begin() + carrier.samples.end, index);
  }
  const Lists cells_at = Lists::collect(model.carriers.empty() ? 0 : count, [&](const auto& add) {
    for (const Carrier& carrier : model.carriers) {
      for (Index cell = 0; cell < Index(carrier.cells.size()); ++cell) {
        for (const Index corner : carrier.cells[cell].corners) add(carrier.corners.begin + corner, cell);
      }
    }
  });
  const Lists batched_with = Lists::collect(count, [&](const auto& add) {
    for (const Batch& batch : model.batches) {
      for (std::size_t i = 0; !batch.kind->joins && i < batch.vertices.size(); ++i) {
        for (const Index other : batch.element(i / batch.kind->nodes)) add(batch.vertices[i], other);
      }
    }
  });
  neighbours = Lists::distinct(count, count, [&](Index vertex, const auto& add) {
    add(vertex);
    for (const Index tet : tets_at[vertex]) model.for_nodes(tet, add);
    for (const Index face : faces_at[vertex]) {
      for (const Index corner : model.faces[face]) add(corner);
    }
    std::ranges::for_each(batched_with[vertex], add);
    if (vertex < model.body_vertex_count()) return;
    if (carrier_of[vertex] >= 0) {
      const Carrier& carrier = model.carriers[carrier_of[vertex]];
      for (const Index cell : cells_at[vertex]) {
        for (const Index corner : carrier.cells[cell].corners) add(carrier.corners.begin + corner);
      }
      return;
    }
    const Rigid& rigid = model.rigids[rigid_of[vertex]];
    for (int corner = 0; corner < 4 && vertex != rigid.center(); ++corner) add(rigid.first_control + corner);
  });

  DisjointSets sets(count);
  for (const Tet& tet : model.tets) {
    for (const Index corner : tet) sets.join(tet[0], corner);
  }
  for (const EdgeNode& node : model.edge_nodes) sets.join(node.ends[0], node.vertex);
  for (const Triangle& face : model.faces) {
    for (const Index corner : face) sets.join(face[0], corner);
  }
  for (const Rigid& rigid : model.rigids) {
    const IndexRange own =
        rigid.body >= 0 ? model.bodies[rigid.body].vertices : IndexRange{rigid.embedded[0]};
    for (Index vertex = own.begin; vertex < own.end; ++vertex) sets.join(own.begin, vertex);
    for (Index vertex = rigid.first_control; vertex <= rigid.center(); ++vertex) sets.join(own.begin, vertex);
  }
  for (Index vertex = 0; vertex < count; ++vertex) {
    if (carrier_of[vertex] >= 0) sets.join(model.carriers[carrier_of[vertex]].vertices.begin, vertex);
  }
  const Index piece_count = sets.label(piece_of);
  pieces = Lists::by_label(piece_count, piece_of);
  for (const Rigid& rigid : model.rigids) {
    for (const Index embedded_vertex : rigid.embedded) sets.join(rigid.first_control, embedded_vertex);
  }
  std::vector<Index> linked;
  for (const Batch& batch : model.batches) {
    if (!batch.kind->articulates) continue;
    for (const Index vertex : batch.vertices) sets.join(batch.vertices[0], vertex);
    linked.push_back(batch.vertices[0]);
  }
  const Index part_count = sets.label(part_of);
  is_articulated.resize(part_count);
  for (const Index vertex : linked) is_articulated[part_of[vertex]] = true;
  parts = Lists::by_label(part_count, part_of);
  for (const std::size_t end : parts.first) {
    while (run_ends_.back() < end) run_ends_.push_back(std::min(end, run_ends_.back() + sum_chunk));
  }
}

Material Topology::material_at(const Model& model, Index vertex) const {
  if (!tets_at[vertex].empty()) return model.material_of(tets_at[vertex][0]);
  const FilmMaterial& film = model.body_of(vertex).film;
  return Material::from_young(film.young, film.poisson, film.density);
}

double Topology::spacing_at(const Model& model, Index vertex) const {
  if (!tets_at[vertex].empty()) {
    const Index tet = tets_at[vertex][0];
    return std::cbrt(determinant(edge_matrix(model.rest, model.tets[tet]))) /
           (model.is_quadratic(tet) ? 2 : 1);
  }
  if (carrier_of[vertex] >= 0) return model.carriers[carrier_of[vertex]].spacing();
  if (faces_at[vertex].empty() || model.body_of(vertex).kind == Body::Kind::rigid)
    return model.rigids[rigid_of[vertex]].radii.x;
  return std::sqrt(2 * norm(area_vector(model.rest, model.faces[faces_at[vertex][0]])));
}

}  // namespace lissom
