#include "lissom/terms/bond/seam.hpp"

#include <map>

#include "lissom/geometry/surface.hpp"

namespace lissom {
namespace {

// One face at a cut edge.
struct Lip {
  Triangle corners;      // the edge's ends, in the same order on both lips, and the far corner
  Vec3 inward;           // unit, in the face and across the edge
  double height, along;  // of the far corner: from the edge, and as a fraction of it
};
using CutEdge = std::array<Lip, 2>;  // the bonded side, then the substrate

Lip lip_of(const Field& rest, const Triangle& corners) {
  const Vec3 edge = rest[corners[1]] - rest[corners[0]], wing = rest[corners[2]] - rest[corners[0]];
  const double along = dot(wing, edge) / squared_norm(edge);
  const Vec3 across = wing - along * edge;
  return {corners, normalized(across), norm(across), along};
}

CutEdge edge_of(const Field& rest, std::span<const Triangle> faces, const SidePair& sides) {
  std::array<Triangle, 2> corners;
  for (int i = 0; i < 2; ++i) {
    const auto [from, to] = side_of(faces, sides[i]);
    corners[i] = {from, to, faces[sides[i] / 3][(sides[i] + 2) % 3]};
  }
  const auto apart = [&](int end) { return squared_norm(rest[corners[0][0]] - rest[corners[1][end]]); };
  if (apart(1) < apart(0)) std::swap(corners[1][0], corners[1][1]);
  return {lip_of(rest, corners[0]), lip_of(rest, corners[1])};
}

std::pair<Index, Index> pair_at(const CutEdge& edge, int end) {
  return {edge[0].corners[end], edge[1].corners[end]};
}

// Puts the substrate on one side of each unbranched run of edges.
void orient(std::vector<CutEdge>& edges) {
  std::multimap<std::pair<Index, Index>, std::size_t> edges_at;
  for (std::size_t i = 0; i < edges.size(); ++i) {
    for (int end = 0; end < 2; ++end) {
      const auto [first, second] = pair_at(edges[i], end);
      if (first != second) edges_at.emplace(std::minmax(first, second), i);
    }
  }
  std::vector<bool> is_done(edges.size());
  for (std::size_t seed = 0; seed < edges.size(); ++seed) {
    if (is_done[seed]) continue;
    is_done[seed] = true;
    std::vector<std::size_t> run{seed};
    Vec3 facing;
    for (std::size_t i = 0; i < run.size(); ++i) {
      const CutEdge& edge = edges[run[i]];
      facing += edge[1].inward - edge[0].inward;
      for (int end = 0; end < 2; ++end) {
        const auto pair = pair_at(edge, end);
        for (auto [at, last] = edges_at.equal_range(std::minmax(pair.first, pair.second)); at != last; ++at) {
          if (is_done[at->second]) continue;
          is_done[at->second] = true;
          CutEdge& next = edges[run.emplace_back(at->second)];
          if (pair_at(next, 0) != pair && pair_at(next, 1) != pair) std::swap(next[0], next[1]);
        }
      }
    }
    if (std::max({facing.x, facing.y, facing.z}) == largest_magnitude(facing)) continue;
    for (const std::size_t i : run) std::swap(edges[i][0], edges[i][1]);
  }
}

SeamHinge hinge_of(const CutEdge& edge, double length, double rigidity) {
  const auto& [own, other] = edge;
  const double first = 1 / own.height, second = 1 / other.height;
  const double along = own.along * first + other.along * second;
  return {.vertices = {own.corners[0], own.corners[1], own.corners[2], other.corners[2]},
          .weights = {along - first - second, -along, first, second},
          .stiffness = rigidity * length / ((own.height + other.height) / 2)};
}

}  // namespace

void close_seam(const Model& model, const Body& film, std::span<const SidePair> cuts, Bond& bond) {
  // Beyond about 30 degrees an edge is a crease, and a change of slope no longer measures its bending.
  constexpr double flat_enough = -0.85;
  const auto faces = model.faces_of(film);
  std::vector<CutEdge> edges;
  for (const SidePair& sides : cuts) edges.push_back(edge_of(model.rest, faces, sides));
  orient(edges);
  std::map<std::pair<Index, Index>, Index> point_of;
  for (const CutEdge& edge : edges) {
    const double length = norm(model.rest[edge[0].corners[1]] - model.rest[edge[0].corners[0]]);
    std::vector<Index> ends;
    for (int end = 0; end < 2; ++end) {
      const auto [own, other] = pair_at(edge, end);
      if (own == other) continue;
      const auto [found, is_new] = point_of.try_emplace({own, other}, Index(bond.points.size()));
      if (is_new) {
        bond.points.push_back(
            {.vertices = {own, other}, .weights = {1, -1}, .count = 2, .frame = edge[1].corners});
      }
      BondPoint& point = bond.points[ends.emplace_back(found->second)];
      point.area += length * film.film.thickness / 2;
      point.normal += edge[0].inward - edge[1].inward;
    }
    if (ends.empty() || film.film.rigidity() == 0 || dot(edge[0].inward, edge[1].inward) > flat_enough)
      continue;
    bond.hinges.push_back(hinge_of(edge, length, film.film.rigidity()));
    bond.hinges.back().points = {ends.front(), ends.back()};
  }
  for (BondPoint& point : bond.points)
    point.normal = norm(point.normal) > 1e-9 ? normalized(point.normal) : Vec3();
}

}  // namespace lissom
