#include "lissom/solve/coarse_space.hpp"

#include "lissom/math/decompose.hpp"
#include "lissom/math/disjoint_sets.hpp"
#include "lissom/math/row_sum.hpp"

namespace lissom {
namespace {

using Cell = std::array<Index, 3>;

constexpr double vertices_per_cell_edge = 2.6;

// The world's axes, or the part's principal ones where they fit it clearly better.
Mat3 grid_axes(const Field& points) {
  Vec3 sum;
  for (const Vec3& point : points) sum += point;
  const Vec3 mean = sum / double(points.size());
  Mat3 spread;
  for (const Vec3& point : points) spread += outer(point - mean, point - mean);
  const Mat3 principal = transposed(eigenpairs(spread).vectors);
  const auto volume = [&](const Mat3& axes) {
    const Vec3 size = bounds_along(axes, points).size();
    return size.x * size.y * size.z;
  };
  return volume(principal) < 0.7 * volume(Mat3::identity()) ? principal : Mat3::identity();
}

// The edge of the cube that a typical vertex has to itself, were it inside the body.
double typical_spacing(const Model& model, const Topology& topology, std::span<const Index> vertices) {
  std::vector<double> volumes;
  for (const Index vertex : vertices) {
    const std::span<const Index> tets = topology.tets_at[vertex];
    double sum = 0;
    for (const Index tet : tets)
      sum += signed_volume(model.rest, model.tets[tet]) / (model.is_quadratic(tet) ? 8 : 1);
    volumes.push_back(tets.empty() ? std::pow(topology.spacing_at(model, vertex), 3)
                                   : 6 * sum / double(tets.size()));
  }
  std::ranges::nth_element(volumes, volumes.begin() + volumes.size() / 2);
  return std::cbrt(volumes[volumes.size() / 2]);
}

std::size_t count_corners(std::span<const Index> vertices, std::span<const Cell> cell_of) {
  std::vector<Cell> cells, corners;
  for (const Index vertex : vertices) {
    if (cells.empty() || cells.back() != cell_of[vertex]) cells.push_back(cell_of[vertex]);
  }
  keep_distinct(cells);
  for (const auto& [x, y, z] : cells) {
    for (int corner = 0; corner < 8; ++corner)
      corners.push_back({x + (corner & 1), y + (corner >> 1 & 1), z + (corner >> 2)});
  }
  keep_distinct(corners);
  return corners.size();
}

}  // namespace

CoarseSpace::CoarseSpace(const Model& model, const Topology& topology, std::optional<double> fineness)
    : fraction_(model.rest.size()),
      kernels_(with_instruction_set(preferred_instruction_set(),
                                    [](auto chosen) { return transfer_kernels<chosen()>(); })) {
  std::vector<Cell> cell_of(model.rest.size());
  for (Index index = 0; index < Index(model.rigids.size()); ++index) {
    const Rigid& rigid = model.rigids[index];
    const Cell apart{-4 * (index + 1), 0, 0};
    for (const Index embedded_vertex : rigid.embedded) cell_of[embedded_vertex] = apart;
    std::fill_n(cell_of.begin() + rigid.first_control, 4, apart);
    for (int axis = 0; axis < 3; ++axis) fraction_[rigid.first_control + 1 + axis][axis] = 1;
  }
  for (const Carrier& carrier : model.carriers) {
    for (Index corner = carrier.corners.begin; corner < carrier.corners.end; ++corner)
      cell_of[corner] = {0, -4 * (corner + 1), 0};
  }
  for (Index piece = 0; piece < topology.pieces.size(); ++piece) {
    const std::span<const Index> all = topology.pieces[piece];
    const std::span<const Index> vertices(all.begin(),
                                          std::ranges::lower_bound(all, model.body_vertex_count()));
    if (model.body_of(all[0]).kind == Body::Kind::rigid || topology.carrier_of[all[0]] >= 0) continue;
    Field points;
    for (const Index vertex : vertices) points.push_back(model.rest[vertex]);
    const Mat3 to_grid = grid_axes(points);
    const Bounds bounds = bounds_along(to_grid, points);
    const auto embed = [&](double spacing) {
      for (int axis = 0; axis < 3; ++axis) {
        const double cells = std::clamp(std::round(bounds.size()[axis] / spacing), 1.0, 1e6);
        for (const Index vertex : vertices) {
          const double along = (to_grid * model.rest[vertex])[axis] - bounds.min[axis];
          double place = bounds.size()[axis] > 1e-6 * spacing ? cells * along / bounds.size()[axis] : 0;
          // A vertex on a cell's face must not give the far corners a weight that is mere rounding.
          if (std::abs(place - std::round(place)) < 1e-6) place = std::round(place);
          cell_of[vertex][axis] = Index(std::min(place, cells - 1));
          fraction_[vertex][axis] = place - cell_of[vertex][axis];
        }
      }
    };
    // The factor's cost grows faster than its nodes, and contact has it renewed several times a step.
    const bool meets_others =
        model.contact.enabled && (topology.pieces.size() > 1 || !model.contact.colliders.empty());
    // A mesh that has outgrown the cache sweeps more slowly, and repays a finer grid.
    const auto count = double(vertices.size());
    const double usual = meets_others ? 2 : 3.4 * std::clamp(std::pow(count / 2e4, 0.36), 1.0, 2.2);
    const double most_nodes = std::max(30.0, fineness.value_or(usual) * std::pow(count, 0.58));
    double spacing = vertices_per_cell_edge * typical_spacing(model, topology, vertices);
    for (double excess = 2; excess > 1; spacing *= std::max(1.05, std::cbrt(excess))) {
      embed(spacing);
      excess = double(count_corners(vertices, cell_of)) / most_nodes;
    }
  }
  link_patches(model, topology, cell_of);
}

void CoarseSpace::link_patches(const Model& model, const Topology& topology, std::span<const Cell> cell_of) {
  const Lists& neighbours = topology.neighbours;
  DisjointSets in_cell(cell_of.size());
  for (Index vertex = 0; vertex < neighbours.size(); ++vertex) {
    for (const Index other : neighbours[vertex]) {
      if (other < vertex && cell_of[other] == cell_of[vertex]) in_cell.join(vertex, other);
    }
  }
  for (const Rigid& rigid : model.rigids) {
    for (const Index embedded_vertex : rigid.embedded) {
      if (cell_of[embedded_vertex] == cell_of[rigid.first_control])
        in_cell.join(embedded_vertex, rigid.first_control);
    }
  }
  Index patch_count = 0;
  patch_of_.assign(cell_of.size(), -1);
  for (Index vertex = 0; vertex < neighbours.size(); ++vertex) {
    const Index carrier = topology.carrier_of[vertex], first = in_cell.find(vertex);
    if (carrier < 0 || model.carriers[carrier].corners.contains(vertex))
      patch_of_[vertex] = first == vertex ? patch_count++ : patch_of_[first];
  }
  members_ = Lists::collect(patch_count, [&](const auto& add) {
    for (Index vertex = 0; vertex < neighbours.size(); ++vertex) {
      if (patch_of_[vertex] >= 0) add(patch_of_[vertex], vertex);
    }
  });
  const Lists touching = Lists::distinct(patch_count, patch_count, [&](Index patch, const auto& add) {
    for (const Index vertex : members_[patch]) {
      for (const Index other : neighbours[vertex]) add(patch_of_[other]);
    }
  });

  // Two patches that an edge joins share the nodes that their cells share.
  DisjointSets corners(std::size_t{8} * patch_count);
  for (Index patch = 0; patch < patch_count; ++patch) {
    for (int corner = 1; corner < 8 && topology.carrier_of[members_[patch][0]] >= 0; ++corner)
      corners.join(8 * patch, 8 * patch + corner);
    for (const Index other : touching[patch]) {
      const Cell &cell = cell_of[members_[patch][0]], &other_cell = cell_of[members_[other][0]];
      for (int corner = 0; corner < 8; ++corner) {
        int other_corner = 0;
        for (int axis = 0; axis < 3; ++axis) {
          const Index side = cell[axis] + (corner >> axis & 1) - other_cell[axis];
          other_corner |= side == 0 || side == 1 ? side << axis : 8;
        }
        if (other_corner < 8) corners.join(8 * patch + corner, 8 * other + other_corner);
      }
    }
  }
  std::vector<Index> node_of;
  const Index nodes = corners.label(node_of);
  corners_at_ = Lists::by_label(nodes, node_of);
  nodes_of_.resize(patch_count);
  cells_.resize(patch_count);
  for (std::size_t i = 0; i < node_of.size(); ++i) nodes_of_[i / 8][i % 8] = node_of[i];
}

Lists CoarseSpace::patches_at_nodes(const Topology& topology) const {
  return Lists::distinct(node_count(), members_.size(), [&](Index node, const auto& add) {
    for (const Index corner : corners_at_[node]) add(corner / 8);
    const Index first = members_[corners_at_[node][0] / 8][0];
    if (topology.carrier_of[first] < 0) return;
    for (const Index other : topology.neighbours[first]) add(patch_of_[other]);
  });
}

Lists CoarseSpace::pattern(const Lists& neighbours) const {
  const auto for_weighted_corners = [&](Index vertex, const auto& use) {
    const std::array<double, 8> weights = weights_of(vertex);
    for (int corner = 0; corner < 8 && patch_of_[vertex] >= 0; ++corner) {
      if (weights[corner] != 0) use(nodes_of_[patch_of_[vertex]][corner]);
    }
  };
  const Lists reached = Lists::distinct(neighbours.size(), node_count(), [&](Index vertex, const auto& add) {
    for (const Index other : neighbours[vertex]) for_weighted_corners(other, add);
  });
  return Lists::distinct(node_count(), node_count(), [&](Index node, const auto& add) {
    add(node);
    for (const Index corner : corners_at_[node]) {
      for (const Index vertex : members_[corner / 8]) {
        if (weights_of(vertex)[corner % 8] == 0) continue;
        for (const Index other : reached[vertex]) add(other);
      }
    }
  });
}

void CoarseSpace::gather(std::span<const Mat3> turns, const Field& fine, Field& coarse) const {
  const TransferArrays arrays{fraction_.data(), patch_of_.data(), turns.data()};
  parallel_for(cells_.size(), patch_grain, [&](std::size_t patch) {
    const std::span<const Index> vertices = members_[Index(patch)];
    kernels_.gather(arrays, vertices.data(), vertices.size(), members_.items.size() - members_.first[patch],
                    fine.data(), cells_[patch]);
  });
  coarse.resize(node_count());
  parallel_for(coarse.size(), 512, [&](std::size_t node) {
    Vec3 sum;
    for (const Index corner : corners_at_[Index(node)]) sum += cells_[corner / 8].at(corner % 8);
    coarse[node] = sum;
  });
}

void CoarseSpace::spread(std::span<const Mat3> turns, const Field& coarse, double size, const Field* from,
                         Field& to) const {
  parallel_for(cells_.size(), 512, [&](std::size_t patch) {
    for (int corner = 0; corner < 8; ++corner) {
      const Vec3 value = size * coarse[nodes_of_[patch][corner]];
      for (int axis = 0; axis < 3; ++axis) cells_[patch].values[axis][corner] = value[axis];
    }
  });
  const TransferArrays arrays{fraction_.data(), patch_of_.data(), turns.data()};
  parallel_ranges(patch_of_.size(), 1024, [&](std::size_t begin, std::size_t end) {
    kernels_.spread(arrays, begin, end, cells_.data(), from != nullptr ? from->data() : nullptr, to.data());
  });
}

BlockMatrix CoarseSpace::project(const BlockMatrix& fine, const Lists& coarse_pattern) const {
  BlockMatrix coarse(coarse_pattern);
  parallel_ranges(node_count(), 16, [&](std::size_t begin, std::size_t end) {
    // A row of P^T A, then that row times P.
    std::vector<Index> place_in_row(node_count());
    RowSum row(fine.size());
    for (auto node = Index(begin); node < Index(end); ++node) {
      for (const Index corner : corners_at_[node]) {
        for (const Index vertex : members_[corner / 8]) {
          const double weight = weights_of(vertex)[corner % 8];
          if (weight == 0) continue;
          const Mat3* block = fine.row(vertex);
          for (const Index other : fine.pattern()[vertex]) {
            Mat3& sum = row[other];  // first, or the product would wait on the stack
            sum += weight * *block++;
          }
        }
      }
      Index place = 0;
      for (const Index other : coarse_pattern[node]) place_in_row[other] = place++;
      row.drain([&](Index vertex, const Mat3& block) {
        const std::array<double, 8> weights = weights_of(vertex);
        const std::array<Index, 8>& nodes = nodes_of_[patch_of_[vertex]];
        for (int corner = 0; corner < 8; ++corner) {
          if (weights[corner] != 0) coarse.row(node)[place_in_row[nodes[corner]]] += weights[corner] * block;
        }
      });
    }
  });
  return coarse;
}

}  // namespace lissom
