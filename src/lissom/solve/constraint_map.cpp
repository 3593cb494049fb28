#include "lissom/solve/constraint_map.hpp"

namespace lissom {

void ConstraintMap::reset(std::span<const Constraint> constraints, const DofMap& dofs,
                          const CoarseSpace* coarse, const ContactNodes* own_nodes,
                          std::span<const Mat3> turns) {
  first_.resize(1);
  entries_.clear();
  for (const Constraint& constraint : constraints) {
    const auto add = [&](Index node, Index vertex, double weight, const Mat3& turn) {
      if (weight == 0) return;
      auto place =
          std::ranges::lower_bound(entries_.begin() + first_.back(), entries_.end(), node, {}, &Entry::node);
      if (place == entries_.end() || place->node != node) place = entries_.insert(place, {node, vertex});
      place->block += weight * turn;
    };
    for (int i = 0; i < constraint.count; ++i) {
      dofs.for_unknowns(constraint.vertices[i], [&](Index vertex, const Vec3& shares) {
        const Mat3& whole = turns[vertex];
        Mat3 turn{times(shares, whole.x), times(shares, whole.y), times(shares, whole.z)};
        if (squared_norm(turn) == 0) return;
        if (constraint.has_lever) turn = constraint.carrier(i) * turn;
        const double weight = constraint.has_lever ? 1 : constraint.weights[i];
        if (coarse == nullptr) return add(vertex, vertex, weight, turn);
        if (const Index own = own_nodes->node_of(vertex); own >= 0) return add(own, vertex, weight, turn);
        const std::array<double, 8> weights = coarse->weights_of(vertex);
        for (int corner = 0; corner < 8; ++corner)
          add(coarse->nodes_of(vertex)[corner], vertex, weight * weights[corner], turn);
      });
    }
    first_.push_back(entries_.size());
  }
}

Vec3 ConstraintMap::offset(std::size_t constraint, const Field& unknowns) const {
  Vec3 sum;
  for (const Entry& entry : (*this)[constraint]) sum += entry.block * unknowns[entry.node];
  return sum;
}

void ConstraintMap::add_force(std::size_t constraint, const Vec3& force, Field& vector) const {
  if (force == Vec3()) return;
  for (const Entry& entry : (*this)[constraint]) vector[entry.node] += transposed(entry.block) * force;
}

bool ConstraintMap::fits(std::span<const Response> responses, const Lists& pattern) const {
  for (std::size_t constraint = 0; constraint < responses.size(); ++constraint) {
    if (trace(responses[constraint].hessian) == 0) continue;
    for (const Entry& entry : (*this)[constraint]) {
      if (!std::ranges::includes(pattern[entry.node], (*this)[constraint], {}, {}, &Entry::node))
        return false;
    }
  }
  return true;
}

Lists ConstraintMap::widen(const Lists& pattern) const {
  const Lists constraints_at = Lists::collect(pattern.size(), [&](const auto& add) {
    for (Index constraint = 0; constraint + 1 < Index(first_.size()); ++constraint) {
      for (const Entry& entry : (*this)[constraint]) add(entry.node, constraint);
    }
  });
  return Lists::distinct(pattern.size(), pattern.size(), [&](Index node, const auto& add) {
    for (const Index other : pattern[node]) add(other);
    for (const Index constraint : constraints_at[node]) {
      for (const Entry& entry : (*this)[constraint]) add(entry.node);
    }
  });
}

void ConstraintMap::add_hessians(std::span<const Response> responses, BlockMatrix& matrix) const {
  parallel_ranges(matrix.size(), responses.size() < 64 ? matrix.size() : 1,
                  [&](std::size_t begin, std::size_t end) {
                    for (std::size_t constraint = 0; constraint < responses.size(); ++constraint) {
                      if (trace(responses[constraint].hessian) == 0) continue;
                      for (const Entry& row : (*this)[constraint]) {
                        if (row.node < Index(begin) || row.node >= Index(end)) continue;
                        const Mat3 left = transposed(row.block) * responses[constraint].hessian;
                        const Index* const columns = matrix.pattern()[row.node].data();
                        std::size_t place = 0;
                        for (const Entry& column : (*this)[constraint]) {
                          while (columns[place] != column.node) ++place;
                          matrix.row(row.node)[place] += left * column.block;
                        }
                      }
                    }
                  });
}

}  // namespace lissom
