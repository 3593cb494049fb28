// From the mid-edge nodes of 10-node tets to the mesh's curved edges. An edge is known by its ends, so
// turning a tet round or removing a duplicate does not touch it.
#include <tuple>

#include "lissom/io/mesh/repair.hpp"
#include "lissom/io/mesh/text.hpp"

namespace lissom::mesh_io {
namespace {

struct NodeOrder {
  const char* name;
  std::array<std::array<int, 2>, 6> edges;
};

// By MiddleOrder.
constexpr NodeOrder node_orders[]{{"VTK", {{{0, 1}, {1, 2}, {0, 2}, {0, 3}, {1, 3}, {2, 3}}}},
                                  {"Gmsh", {{{0, 1}, {1, 2}, {0, 2}, {0, 3}, {2, 3}, {1, 3}}}},
                                  {"TetGen", {{{2, 3}, {0, 3}, {0, 1}, {1, 2}, {1, 3}, {0, 2}}}}};

struct BentEdge {
  std::array<Index, 2> ends;
  Index node;
  Vec3 middle;
};

Vec3 chord_middle(const Field& points, Index a, Index b) { return 0.5 * (points[a] + points[b]); }

// Converters often copy a tet's nodes from one format to another as they are, and so did older releases of
// Gmsh in MEDIT's. No mesh is so curved that a wrong order fits far better than the right one.
const NodeOrder& find_order(Draft& draft, const Field& points) {
  const auto misfit = [&](const NodeOrder& order) {
    double sum = 0;
    for (const QuadraticTet& tet : draft.quadratic_tets) {
      for (int k = 0; k < 6; ++k) {
        const auto [a, b] = order.edges[k];
        sum += squared_norm(points[tet.nodes[4 + k]] - chord_middle(points, tet.nodes[a], tet.nodes[b]));
      }
    }
    return sum;
  };
  const NodeOrder& own = node_orders[int(draft.middle_order)];
  const NodeOrder* best = &own;
  double least = misfit(own) / 4;
  for (const NodeOrder& order : node_orders) {
    const double sum = misfit(order);
    if (sum >= least) continue;
    least = sum;
    best = &order;
  }
  if (best != &own)
    draft.note("read the mid-edge nodes in {}'s order, which fits them and is not the format's", best->name);
  return *best;
}

// How far the rounding of the coordinates may put a node off its chord, judged by their digits.
double rounding_of(const Field& points) {
  constexpr int most_digits = 12;
  int digits = 1;
  double largest = 0;
  bool is_single = true;
  for (const Vec3& point : points) {
    largest = std::max(largest, largest_magnitude(point));
    for (const double value : {point.x, point.y, point.z}) {
      is_single = is_single && double(float(value)) == value;
      while (digits < most_digits && to_real(fmt::format("{:.{}e}", value, digits - 1)) != value) ++digits;
    }
  }
  return 2 * largest * std::pow(10.0, 1 - (is_single ? std::min(digits, 8) : digits));
}

std::vector<BentEdge> bent_edges(Draft& draft, const Repair& repair) {
  const Field& points = repair.mesh.vertices;
  const NodeOrder& order = find_order(draft, points);
  const double rounding = rounding_of(points);
  std::vector<BentEdge> edges;
  for (const QuadraticTet& tet : draft.quadratic_tets) {
    for (int k = 0; k < 6; ++k) {
      const Index a = tet.nodes[order.edges[k][0]], b = tet.nodes[order.edges[k][1]], node = tet.nodes[4 + k];
      const Vec3 chord = chord_middle(points, a, b);
      const Vec3 middle = tet.is_bezier ? 0.5 * (points[node] + chord) : points[node];
      // Placing an instance hides the file's digits, and round numbers are not rounded ones.
      const double length = norm(points[b] - points[a]);
      if (norm(middle - chord) <= std::clamp(rounding, 1e-5 * length, 1e-3 * length)) continue;
      // A tie may move the ends a little, and the middle goes with them.
      const Index first = repair.welded_to[a], second = repair.welded_to[b];
      if (first == second) continue;
      edges.push_back({{std::min(first, second), std::max(first, second)},
                       node,
                       middle + (chord_middle(points, first, second) - chord)});
    }
  }
  std::sort(edges.begin(), edges.end(), [](const BentEdge& one, const BentEdge& other) {
    return std::tie(one.ends, one.node) < std::tie(other.ends, other.node);
  });
  return edges;
}

}  // namespace

void keep_curves(Draft& draft, Repair& repair) {
  if (draft.quadratic_tets.empty()) return;
  const Field& points = repair.mesh.vertices;
  const std::vector<BentEdge> edges = bent_edges(draft, repair);
  if (edges.empty()) return;
  if (draft.is_film() || draft.options.use == MeshOptions::Use::rigid)
    return draft.note("straightened its curved edges, which only a solid body keeps");
  std::vector<std::int64_t> disputed;
  for (std::size_t first = 0, last = 0; first < edges.size(); first = last) {
    const BentEdge& edge = edges[first];
    const double reach = 0.02 * norm(points[edge.ends[1]] - points[edge.ends[0]]);
    bool is_agreed = true;
    for (; last < edges.size() && edges[last].ends == edge.ends; ++last)
      is_agreed = is_agreed && norm(edges[last].middle - edge.middle) <= reach;
    if (is_agreed) {
      repair.mesh.curved.push_back({edge.ends, edge.middle});
    } else {
      disputed.push_back(draft.vertex_numbers[edge.node]);
    }
  }
  if (disputed.empty()) return;
  draft.note("straightened {} whose tets disagree on the middle; check the order of the nodes, such as {}",
             counted(std::ssize(disputed), "edge"), listed(disputed));
}

}  // namespace lissom::mesh_io
