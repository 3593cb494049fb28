#include "lissom/model/topology.hpp"

#include "lissom/math/disjoint_sets.hpp"

namespace lissom {

Topology::Topology(const Model& model) {
  const Index count = model.vertex_count();
  tets_at = Lists::collect(count, [&](const auto& add) {
    for (Index tet = 0; tet < Index(model.tets.size()); ++tet) {
      for (const Index corner : model.tets[tet]) add(corner, tet);
    }
  });
  neighbours = Lists::distinct(count, count, [&](Index vertex, const auto& add) {
    add(vertex);
    for (const Index tet : tets_at[vertex]) {
      for (const Index corner : model.tets[tet]) add(corner);
    }
  });
  DisjointSets sets(count);
  for (const Tet& tet : model.tets) {
    for (const Index corner : tet) sets.join(tet[0], corner);
  }
  const Index part_count = sets.label(part_of);
  parts = Lists::by_label(part_count, part_of);
  for (const std::size_t end : parts.first) {
    while (run_ends_.back() < end) run_ends_.push_back(std::min(end, run_ends_.back() + sum_chunk));
  }
}

}  // namespace lissom
