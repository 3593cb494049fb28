// Only the loader knows how a bond's constants follow from the shape. Each element's follow from a few
// vertices, so many vertices can be moved at once (Curtis, Powell and Reid 1974).
#include "lissom/adjoint/bond_shape.hpp"

#include <set>

namespace lissom {
namespace {

struct Element {
  const Batch* batch;
  std::size_t first, width;  // of its constants
};

bool joins(const Batch& batch, const Body& body) {
  return batch.kind->joins &&
         std::ranges::any_of(batch.vertices, [&](Index vertex) { return body.vertices.contains(vertex); });
}

// For each vertex of the mesh, the elements that have it or a neighbour.
std::map<Index, std::vector<Index>> readers_of(const Model& model, const Body& body,
                                               std::vector<Element>& elements) {
  const Topology topology(model);
  std::map<Index, std::vector<Index>> readers;
  for (const Batch& batch : model.batches) {
    for (std::size_t i = 0, count = joins(batch, body) ? batch.element_count() : 0; i < count; ++i) {
      std::set<Index> read;
      for (const Index node : batch.element(i))
        read.insert(topology.neighbours[node].begin(), topology.neighbours[node].end());
      for (const Index vertex : read) {
        if (body.mesh_vertices().contains(vertex)) readers[vertex].push_back(Index(elements.size()));
      }
      const std::size_t width = batch.constants.size() / count;
      elements.push_back({&batch, i * width, width});
    }
  }
  return readers;
}

}  // namespace

bool is_bonded(const Model& model, const Body& body) {
  return std::ranges::any_of(model.batches, [&](const Batch& batch) { return joins(batch, body); });
}

Field by_bond_shape(const Cotangents& found, const Body& body, const Sensitivity::Reload& reload) {
  const Model& model = found.model;
  std::vector<Element> elements;
  std::map<Index, std::vector<Index>> left = readers_of(model, body, elements);
  const double step = 1e-7 * norm(bounds_of(model.rest_of(body)).size());
  Field derivatives(body.mesh_vertices().size());
  while (!left.empty()) {
    std::map<Index, Index> mover_of;  // by element, as a row of the body
    std::erase_if(left, [&](const auto& entry) {
      if (std::ranges::any_of(entry.second, [&](Index element) { return mover_of.contains(element); }))
        return false;
      for (const Index element : entry.second) mover_of[element] = entry.first - body.vertices.begin;
      return true;
    });
    for (int k = 0; k < 6; ++k) {
      const double signed_step = k < 3 ? step : -step;
      Field move(derivatives.size());
      for (const auto& entry : mover_of) move[entry.second][k % 3] = signed_step;
      const Model moved = reload(move);
      for (const auto& [index, row] : mover_of) {
        const auto [batch, first, width] = elements[index];
        const std::vector<double>& constants = moved.batches[batch->index].constants;
        LossChange::require(constants.size() == batch->constants.size(), "changes what a bond joins");
        for (std::size_t i = first; i < first + width; ++i) {
          derivatives[row][k % 3] += found.constants.batches[batch->first_constant + i] *
                                     (constants[i] - batch->constants[i]) / (2 * signed_step);
        }
      }
    }
  }
  return derivatives;
}

}  // namespace lissom
