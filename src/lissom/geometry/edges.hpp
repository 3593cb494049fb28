// The edges of a solid's mesh, on which quadratic tets have their further nodes.
#pragma once

#include "lissom/geometry/mesh.hpp"

namespace lissom {

struct MeshEdge {
  std::array<Index, 2> ends;  ///< ascending
  Index tet;                  ///< the first that has it
};

/// By ascending ends.
std::vector<MeshEdge> edges_of(const Mesh& mesh);

/// The place among `edges`, which ascend by their `ends`, of the one between two vertices; -1 for none.
template <class Edge>
Index find_edge(const std::vector<Edge>& edges, Index a, Index b) {
  const std::array ends{std::min(a, b), std::max(a, b)};
  const auto found = std::ranges::lower_bound(edges, ends, {}, &Edge::ends);
  return found != edges.end() && found->ends == ends ? Index(found - edges.begin()) : -1;
}

/// The place of an edge's node.
Vec3 middle_of(const Mesh& mesh, Index a, Index b);

/// The shares of a tet's corners in the middle of one of its edges, such that affine maps are followed.
std::array<double, 4> middle_shares(const Field& points, const Tet& tet, const std::array<Index, 2>& ends,
                                    const Vec3& middle);

/// Gives the vertices new places. Each curved edge follows its first tet.
void move_vertices(Mesh& mesh, Field places);

/// Straightens the edges of the tets that their curves would all but flatten somewhere. Returns their number.
Index straighten_flat_tets(Mesh& mesh);

}  // namespace lissom
