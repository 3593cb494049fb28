#include "lissom/geometry/cut.hpp"

#include <map>
#include <set>

#include "lissom/geometry/matching.hpp"
#include "lissom/geometry/surface.hpp"
#include "lissom/math/disjoint_sets.hpp"

namespace lissom {
namespace {

// Corner 3 t + k is the start of that side. Those at one vertex are joined across every edge that is not cut.
DisjointSets fans_of(std::span<const Triangle> triangles, std::span<const SidePair> cuts) {
  std::vector<bool> is_cut(3 * triangles.size());
  for (const auto& [first, second] : cuts) is_cut[first] = is_cut[second] = true;
  DisjointSets fans(is_cut.size());
  std::map<std::pair<Index, Index>, Index> corner_towards;  // by its vertex and the edge's other end
  for (Index side = 0; side < Index(is_cut.size()); ++side) {
    if (is_cut[side]) continue;
    const auto [from, to] = side_of(triangles, side);
    const Index next = side - side % 3 + (side + 1) % 3;
    fans.join(side, corner_towards.try_emplace({from, to}, side).first->second);
    fans.join(next, corner_towards.try_emplace({to, from}, next).first->second);
  }
  return fans;
}

void update_group(std::span<const Triangle> before, const Mesh& mesh, MeshGroup& group) {
  std::map<Triangle, std::size_t> changed;
  std::set<Index> copies;
  for (std::size_t face = 0; face < before.size(); ++face) {
    if (before[face] == mesh.triangles[face]) continue;
    changed[sorted(before[face])] = face;
    for (int i = 0; i < 3; ++i) {
      if (before[face][i] != mesh.triangles[face][i] &&
          std::ranges::binary_search(group.vertices, before[face][i]))
        copies.insert(mesh.triangles[face][i]);
    }
  }
  group.vertices.insert(group.vertices.end(), copies.begin(), copies.end());
  for (Triangle& triangle : group.triangles) {
    const auto found = changed.find(sorted(triangle));
    if (found == changed.end()) continue;
    // Corner by corner, since a group's own winding may name a side.
    const Triangle& old = before[found->second];
    for (Index& corner : triangle)
      corner = mesh.triangles[found->second][std::ranges::find(old, corner) - old.begin()];
  }
}

}  // namespace

void cut_along(std::span<const SidePair> cuts, Mesh& mesh) {
  const std::vector<Triangle> before = mesh.triangles;
  DisjointSets fans = fans_of(before, cuts);
  std::vector<bool> is_on_cut(mesh.vertices.size()), is_taken(mesh.vertices.size());
  for (const SidePair& cut : cuts) {
    for (const Index vertex : side_of(before, cut[0])) is_on_cut[vertex] = true;
  }
  for (Index corner = 0; corner < 3 * Index(before.size()); ++corner) {
    Index& vertex = mesh.triangles[corner / 3][corner % 3];
    if (!is_on_cut[vertex]) continue;
    if (const Index first = fans.find(corner); first != corner) {
      vertex = mesh.triangles[first / 3][first % 3];
    } else if (is_taken[vertex]) {
      const Vec3 place = mesh.vertices[vertex];
      vertex = Index(mesh.vertices.size());
      mesh.vertices.push_back(place);
    } else {
      is_taken[vertex] = true;
    }
  }
  for (MeshGroup& group : mesh.groups) update_group(before, mesh, group);
}

}  // namespace lissom
