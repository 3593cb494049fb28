#include "lissom/model/carrier_metrics.hpp"

#include "lissom/math/disjoint_sets.hpp"
#include "lissom/math/lists.hpp"
#include "lissom/model/carrier_fit.hpp"
#include "lissom/model/hex.hpp"

namespace lissom {
namespace {

Index count_joined_cells(const Model& model, const Carrier& carrier) {
  const Lists tets_in = Lists::collect(Index(carrier.cells.size()), [&](const auto& add) {
    for (Index tet = carrier.tets.begin; tet < carrier.tets.end; ++tet) {
      for (const Index vertex : model.tets[tet]) add(carrier.site_of(vertex).cell, tet);
    }
  });
  Index joined = 0;
  std::vector<Index> last_tet_at(carrier.vertices.size(), -1), labels;
  for (Index cell = 0; cell < tets_in.size(); ++cell) {
    const std::span<const Index> tets = tets_in[cell];
    DisjointSets sets(tets.size());
    for (Index i = 0; i < Index(tets.size()); ++i) {
      for (const Index vertex : model.tets[tets[i]]) {
        Index& last = last_tet_at[vertex - carrier.vertices.begin];
        if (last >= 0) sets.join(last, i);
        last = i;
      }
    }
    joined += Index(sets.label(labels) > 1);
    for (const Index tet : tets) {
      for (const Index vertex : model.tets[tet]) last_tet_at[vertex - carrier.vertices.begin] = -1;
    }
  }
  return joined;
}

}  // namespace

CarrierSummary summarize(const Model& model, const Carrier& carrier) {
  std::vector<double> mass = model.mass;
  const auto corners = std::span(mass).subspan(carrier.corners.begin, carrier.corners.size());
  std::ranges::fill(corners, 0.0);
  carrier.gather(mass);
  const double mean = std::accumulate(corners.begin(), corners.end(), 0.0) / double(corners.size());
  return {null_space_dimension(carrier),
          Index(std::ranges::count_if(corners, [&](double own) { return own < 1e-3 * mean; })),
          std::ranges::min(corners) / mean, count_joined_cells(model, carrier)};
}

double carrier_edge_ratio(const Carrier& carrier, const Field& position) {
  const Vec3* const corners = &position[carrier.corners.begin];
  double largest = 0;
  for (int axis = 0; axis < 3; ++axis) {
    double squared = 0;
    for (const Carrier::Cell& cell : carrier.cells) {
      for (int k = 0; k < 8; ++k)
        squared =
            std::max(squared, squared_norm(corners[cell.corners[k | 1 << axis]] - corners[cell.corners[k]]));
    }
    largest = std::max(largest, std::sqrt(squared) / carrier.cell_size[axis]);
  }
  return largest;
}

double tet_edge_ratio(const Model& model, IndexRange tets, const Field& position) {
  double squared = 0;
  for (const Tet& tet : std::span(model.tets).subspan(tets.begin, tets.size())) {
    for (int i = 0; i < 4; ++i) {
      for (int j = 0; j < i; ++j) {
        squared = std::max(squared, squared_norm(position[tet[i]] - position[tet[j]]) /
                                        squared_norm(model.rest[tet[i]] - model.rest[tet[j]]));
      }
    }
  }
  return std::sqrt(squared);
}

Index count_inverted_cells(const Carrier& carrier, const Field& position) {
  return Index(std::ranges::count_if(carrier.cells, [&](const Carrier::Cell& cell) {
    const HexModes shape(carrier, cell, position);
    return std::ranges::any_of(gauss_points,
                               [&](const Vec3& at) { return determinant(shape.edges_at(at)) <= 0; });
  }));
}

Index count_inverted_tets(const Model& model, IndexRange tets, const Field& position) {
  return Index(std::ranges::count_if(std::span(model.tets).subspan(tets.begin, tets.size()),
                                     [&](const Tet& tet) { return signed_volume(position, tet) <= 0; }));
}

}  // namespace lissom
