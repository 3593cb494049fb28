#include "lissom/geometry/edges.hpp"

#include <utility>
#include "lissom/geometry/tet_shape.hpp"
#include "lissom/math/lists.hpp"

namespace lissom {

std::vector<MeshEdge> edges_of(const Mesh& mesh) {
  const auto count = Index(mesh.vertices.size());
  const Lists tets_at = Lists::collect(count, [&](const auto& add) {
    for (Index tet = 0; tet < Index(mesh.tets.size()); ++tet) {
      for (const Index corner : mesh.tets[tet]) add(corner, tet);
    }
  });
  std::vector<MeshEdge> edges;
  std::vector<Index> seen_from(count, -1);
  for (Index vertex = 0; vertex < count; ++vertex) {
    poll_now_and_then(vertex);
    const std::ptrdiff_t first = std::ssize(edges);
    for (const Index tet : tets_at[vertex]) {
      for (const Index other : mesh.tets[tet]) {
        if (other > vertex && std::exchange(seen_from[other], vertex) != vertex)
          edges.push_back({{vertex, other}, tet});
      }
    }
    std::ranges::sort(edges.begin() + first, edges.end(), {}, &MeshEdge::ends);
  }
  return edges;
}

Vec3 middle_of(const Mesh& mesh, Index a, Index b) {
  const Index curved = find_edge(mesh.curved, a, b);
  return curved >= 0 ? mesh.curved[curved].middle : 0.5 * (mesh.vertices[a] + mesh.vertices[b]);
}

std::array<double, 4> middle_shares(const Field& points, const Tet& tet, const std::array<Index, 2>& ends,
                                    const Vec3& middle) {
  const Vec3 bulge = inverse(edge_matrix(points, tet)) * (middle - 0.5 * (points[ends[0]] + points[ends[1]]));
  std::array shares{-bulge.x - bulge.y - bulge.z, bulge.x, bulge.y, bulge.z};
  for (int corner = 0; corner < 4; ++corner)
    shares[corner] += 0.5 * double(std::ranges::count(ends, tet[corner]));
  return shares;
}

void move_vertices(Mesh& mesh, Field places) {
  const std::vector<MeshEdge> edges = mesh.curved.empty() ? std::vector<MeshEdge>() : edges_of(mesh);
  for (auto& [ends, middle] : mesh.curved) {
    const Tet& tet = mesh.tets[edges.at(find_edge(edges, ends[0], ends[1])).tet];
    const std::array shares = middle_shares(mesh.vertices, tet, ends, std::exchange(middle, {}));
    for (int corner = 0; corner < 4; ++corner) middle += shares[corner] * places[tet[corner]];
  }
  mesh.vertices = std::move(places);
}

Index straighten_flat_tets(Mesh& mesh) {
  constexpr double least_share = 0.05;  // of the volume that a point has in the straight tet
  const std::size_t first_count = mesh.curved.size();
  for (std::size_t before = 0;
       !mesh.curved.empty() && std::exchange(before, mesh.curved.size()) != mesh.curved.size();) {
    std::vector<bool> goes(mesh.curved.size());
    for (const Tet& tet : mesh.tets) {
      std::array<Vec3, 10> nodes;
      std::ranges::copy(gathered(mesh.vertices, tet), nodes.begin());
      for (int edge = 0; edge < 6; ++edge)
        nodes[4 + edge] = middle_of(mesh, tet[tet_edges[edge][0]], tet[tet_edges[edge][1]]);
      if (least_point_volume(nodes) >= least_share * signed_volume(mesh.vertices, tet) / 4) continue;
      for (const auto& [a, b] : tet_edges) {
        if (const Index curved = find_edge(mesh.curved, tet[a], tet[b]); curved >= 0) goes[curved] = true;
      }
    }
    std::erase_if(mesh.curved, [&](const CurvedEdge& edge) { return goes[&edge - mesh.curved.data()]; });
  }
  return Index(first_count - mesh.curved.size());
}

}  // namespace lissom
