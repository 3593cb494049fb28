#include "lissom/model/load_shares.hpp"

#include <numeric>

#include "lissom/geometry/surface.hpp"
#include "lissom/geometry/tet_shape.hpp"
#include "lissom/math/dual.hpp"
#include "lissom/math/lists.hpp"
#include "lissom/model/given_mesh.hpp"

namespace lissom {
namespace {

// In proportion to a cell's length, area or volume.
template <class S>
S cell_size(const std::array<Vector3<S>, 4>& x, int corners) {
  using std::sqrt;
  if (corners == 2) return sqrt(squared_norm(x[1] - x[0]));
  const Vector3<S> normal = cross(x[1] - x[0], x[2] - x[0]);
  return corners == 3 ? sqrt(squared_norm(normal)) : dot(normal, x[3] - x[0]);
}

// Of a quadratic cell: the mean of a shape function. An added mass is lumped, and must be positive.
double corner_share(int corners, bool has_mass) {
  return corners == 2 ? 1.0 / 6 : corners == 3 || has_mass ? 0 : TetShape<10>::weight_share(0);
}

// Calls `use(place among the load's vertices, fraction)` for a cell's nodes.
template <class Use>
void for_cell_nodes(const Model& model, const PointLoad& load, std::span<const Index> cell, const Use& use) {
  const auto add = [&](Index vertex, double fraction) {
    use(std::ranges::lower_bound(load.vertices, vertex) - load.vertices.begin(), fraction);
  };
  const int count = load.cell_corners;
  const bool is_quadratic = model.node_between(cell[0], cell[1]) >= 0;
  const double share = is_quadratic ? corner_share(count, load.mass > 0) : 1.0 / count;
  for (int a = 0; a < count; ++a) {
    add(cell[a], share);
    for (int b = 0; b < a && is_quadratic; ++b)
      add(model.node_between(cell[a], cell[b]), 2 * (1 - count * share) / (count * (count - 1)));
  }
}

// Calls `use(cell, its size with the slopes by its corners)`.
template <class Use>
void for_cells(const Model& model, const PointLoad& load, const Use& use) {
  for (std::size_t first = 0; first < load.cells.size(); first += load.cell_corners) {
    const std::span cell = std::span(load.cells).subspan(first, load.cell_corners);
    std::array<Vector3<Jet<double, 12>>, 4> x;
    for (int i = 0; i < 3 * load.cell_corners; ++i) {
      x[i / 3][i % 3] = model.rest[cell[i / 3]][i % 3];
      x[i / 3][i % 3].slopes[i] = 1;
    }
    use(cell, cell_size(x, load.cell_corners));
  }
}

// The distinct sets of N picked vertices that lie in one element.
template <std::size_t N>
std::vector<std::array<Index, N>> parts_within(const auto& elements, const std::vector<bool>& is_picked) {
  std::vector<std::array<Index, N>> parts;
  for (const auto& element : elements) {
    std::vector<Index> own;
    std::ranges::copy_if(element, std::back_inserter(own), [&](Index corner) { return is_picked[corner]; });
    std::ranges::sort(own);
    if (own.size() == N) std::copy_n(own.begin(), N, parts.emplace_back().begin());
  }
  keep_distinct(parts);
  return parts;
}

void normalise(std::vector<double>& shares) {
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= total;
}

}  // namespace

void spread_over_cells(const Model& model, PointLoad& load) {
  std::vector<bool> is_picked(model.rest.size());
  for (const Index vertex : load.vertices) is_picked[vertex] = true;
  for (const EdgeNode& node : model.edge_nodes) is_picked[node.vertex] = false;
  const auto take = [&]<std::size_t N>(const std::vector<std::array<Index, N>>& cells) {
    load.cells.clear();
    load.cell_corners = N;
    for (const auto& cell : cells) load.cells.insert(load.cells.end(), cell.begin(), cell.end());
    std::vector<Index> covered = load.cells;
    keep_distinct(covered);
    return Index(covered.size()) == given_count(model, load.vertices);
  };
  std::vector<Triangle> surface;
  for (const Body& body : model.bodies)
    std::ranges::copy(given_faces(model, body), std::back_inserter(surface));
  std::vector<Triangle> faces = parts_within<3>(surface, is_picked);
  std::erase_if(faces, [&](const Triangle& face) { return area_vector(model.rest, face) == Vec3(); });
  std::vector<Tet> tets;
  std::ranges::copy_if(model.tets, std::back_inserter(tets), [&](const Tet& tet) {
    return std::ranges::all_of(tet, [&](Index corner) { return is_picked[corner]; });
  });
  const auto takes_edges = [&] {
    return faces.empty() &&
           (take(parts_within<2>(surface, is_picked)) || take(parts_within<2>(model.tets, is_picked)));
  };
  if (!take(faces) && !take(tets) && !take(parts_within<3>(model.tets, is_picked)) && !takes_edges())
    take(faces);

  load.shares.clear();
  for (const Index vertex : load.vertices)
    load.shares.push_back(double(load.cells.empty() && is_picked[vertex]));
  for_cells(model, load, [&](std::span<const Index> cell, const auto& size) {
    for_cell_nodes(model, load, cell,
                   [&](std::size_t i, double fraction) { load.shares[i] += fraction * size.value; });
  });
  normalise(load.shares);
}

void spread_by_mass(const Model& model, const Body& body, PointLoad& load) {
  load.vertices.resize(body.vertices.size());
  std::iota(load.vertices.begin(), load.vertices.end(), body.vertices.begin);
  load.shares.assign(model.mass.begin() + body.vertices.begin, model.mass.begin() + body.vertices.end);
  for (Index i = 0; i < body.vertices.size() && body.is_quadratic() && load.mass == 0; ++i) {
    const int node = i < body.mesh_vertices().size() ? 0 : 4;
    load.shares[i] *= TetShape<10>::weight_share(node) / TetShape<10>::lumped_mass(node);
  }
  normalise(load.shares);
}

void add_through_shares(const Model& model, const PointLoad& load, std::span<const double> by_shares,
                        Field& by_rest) {
  const double mean = std::inner_product(load.shares.begin(), load.shares.end(), by_shares.begin(), 0.0);
  double total = 0;
  for_cells(model, load, [&](std::span<const Index> /*cell*/, const auto& size) { total += size.value; });
  for_cells(model, load, [&](std::span<const Index> cell, const auto& size) {
    double by_size = -mean;
    for_cell_nodes(model, load, cell,
                   [&](std::size_t i, double fraction) { by_size += fraction * by_shares[i]; });
    for (int i = 0; i < 3 * load.cell_corners; ++i)
      by_rest[cell[i / 3]][i % 3] += by_size / total * size.slopes[i];
  });
}

}  // namespace lissom
