#include "lissom/solve/contact_nodes.hpp"

#include "lissom/base/archive.hpp"

namespace lissom {

ContactNodes::ContactNodes(const CoarseSpace& coarse, const Potential& potential)
    : coarse_(coarse),
      is_needed_(potential.filter() != nullptr && potential.model().contact.is_exact()),
      node_of_(potential.model().rest.size(), -1),
      grid_pattern_(coarse.pattern(potential.pattern())),
      pattern_(grid_pattern_) {}

bool ContactNodes::update(const Potential& potential) {
  if (!is_needed_) return false;
  std::vector<char> is_in_contact(node_of_.size());
  for (const Constraint& constraint : potential.filter()->lumped_constraints()) {
    for (int i = 0; i < constraint.count; ++i) is_in_contact[constraint.vertices[i]] = 1;
  }
  std::vector<Index> needed;
  for (Index vertex = 0; vertex < Index(is_in_contact.size()); ++vertex) {
    if (is_in_contact[vertex] != 0 && potential.topology().block_of(potential.model(), vertex) < 0 &&
        potential.inertia.free[vertex] != Vec3())
      needed.push_back(vertex);
  }
  if (std::ranges::includes(vertices_, needed) && 4 * needed.size() >= vertices_.size()) return false;
  // The last ones stay too, since contacts come and go.
  vertices_.clear();
  std::ranges::set_union(needed, 4 * needed.size() >= last_needed_.size() ? last_needed_ : needed,
                         std::back_inserter(vertices_));
  last_needed_ = std::move(needed);
  renumber();
  return true;
}

void ContactNodes::renumber() {
  const Index first = grid_pattern_.size(), count = first + Index(vertices_.size());
  std::ranges::fill(node_of_, -1);
  for (Index node = first; node < count; ++node) node_of_[vertices_[node - first]] = node;
  const Lists springs = Lists::collect(count, [&](const auto& add) {
    for (const Index vertex : vertices_) {
      const std::array<double, 8> weights = coarse_.weights_of(vertex);
      for (int corner = 0; corner < 8; ++corner) {
        if (weights[corner] == 0) continue;
        add(node_of_[vertex], coarse_.nodes_of(vertex)[corner]);
        add(coarse_.nodes_of(vertex)[corner], node_of_[vertex]);
      }
    }
  });
  pattern_ = Lists::distinct(count, count, [&](Index node, const auto& add) {
    if (node < first) std::ranges::for_each(grid_pattern_[node], add);
    std::ranges::for_each(springs[node], add);
    add(node);
  });
}

ContactNodes::Parts ContactNodes::parts_of(const BlockMatrix& fine) const {
  Parts parts{coarse_.project(fine, grid_pattern_)};
  for (Index vertex = 0; is_needed_ && vertex < fine.size(); ++vertex) {
    const std::span<const Index> columns = fine.pattern()[vertex];
    const auto own = std::ranges::lower_bound(columns, vertex);
    parts.springs.push_back(own == columns.end() ? Mat3() : fine.row(vertex)[own - columns.begin()]);
  }
  return parts;
}

BlockMatrix ContactNodes::assemble(const Parts& parts) const {
  BlockMatrix matrix(pattern_, parts.grid);
  for (const Index vertex : vertices_) {
    const Mat3& spring = matrix(node_of_[vertex], node_of_[vertex]) = parts.springs[vertex];
    const std::array<double, 8> weights = coarse_.weights_of(vertex);
    const std::array<Index, 8>& nodes = coarse_.nodes_of(vertex);
    for (int i = 0; i < 8; ++i) {
      if (weights[i] == 0) continue;
      matrix(nodes[i], node_of_[vertex]) = matrix(node_of_[vertex], nodes[i]) += -weights[i] * spring;
      for (int j = 0; j < 8; ++j) {
        if (weights[j] != 0) matrix(nodes[i], nodes[j]) += weights[i] * weights[j] * spring;
      }
    }
  }
  return matrix;
}

void ContactNodes::serialise(Archive& archive) {
  archive(vertices_, last_needed_);
  if (!archive.is_reading()) return;
  for (const auto* some : {&vertices_, &last_needed_}) {
    archive.expect(some->empty() ||
                   (is_needed_ && some->front() >= 0 && some->back() < Index(node_of_.size()) &&
                    std::ranges::adjacent_find(*some, std::greater_equal()) == some->end() &&
                    std::ranges::all_of(*some, [&](Index vertex) { return coarse_.has_row(vertex); })));
  }
  renumber();
}

}  // namespace lissom
