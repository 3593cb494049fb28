#include "lissom/solve/constraint_map.hpp"

#include <atomic>
#include "lissom/solve/tuning.hpp"

namespace lissom {

void ConstraintMap::reset(std::span<const Constraint> constraints, const DofMap& dofs,
                          const CoarseSpace* coarse, const ContactNodes* own_nodes,
                          const std::function<Mat3(Index)>& turn_of) {
  first_.resize(1);
  entries_.clear();
  is_near_.clear();
  for (const Constraint& constraint : constraints) {
    is_near_.push_back(constraint.is_near_at({}, tuning::planned_ranges));
    const auto add = [&](Index node, Index vertex, double weight, const Mat3& turn) {
      if (weight == 0) return;
      auto place =
          std::ranges::lower_bound(entries_.begin() + first_.back(), entries_.end(), node, {}, &Entry::node);
      if (place == entries_.end() || place->node != node) place = entries_.insert(place, {node, vertex});
      place->block += weight * turn;
    };
    for (int i = 0; i < constraint.count; ++i) {
      dofs.for_unknowns(constraint.vertices[i], [&](Index vertex, const Vec3& shares) {
        const Mat3 whole = turn_of(vertex);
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
  for (Entry& entry : entries_)
    entry.weight = squared_norm(entry.block - Mat3::diagonal(entry.block.x.x)) == 0 ? entry.block.x.x : 0;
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

Lists ConstraintMap::widen(const Lists& pattern, std::span<const Response> responses) const {
  const Lists constraints_at = Lists::collect(pattern.size(), [&](const auto& add) {
    for (Index constraint = 0; constraint + 1 < Index(first_.size()); ++constraint) {
      if (!is_near_[constraint] && trace(responses[constraint].hessian) == 0) continue;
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

bool ConstraintMap::add_hessians(std::span<const Response> responses, BlockMatrix& matrix) const {
  std::atomic<bool> fits = true;
  const auto add_row = [&](std::span<const Entry> entries, const Entry& row, const Mat3& hessian) {
    const Mat3 left = row.weight != 0 ? row.weight * hessian : transposed(row.block) * hessian;
    const std::span<const Index> columns = matrix.pattern()[row.node];
    Mat3* const blocks = matrix.row(row.node);
    std::size_t place = 0;
    for (const Entry& column : entries) {
      while (place < columns.size() && columns[place] != column.node) ++place;
      if (place == columns.size()) return fits.store(false);
      blocks[place] += column.weight != 0 ? column.weight * left : left * column.block;
    }
  };
  parallel_ranges(matrix.size(), responses.size() < 64 ? matrix.size() : 1,
                  [&](std::size_t begin, std::size_t end) {
                    for (std::size_t constraint = 0; constraint < responses.size() && fits; ++constraint) {
                      if (trace(responses[constraint].hessian) == 0) continue;
                      for (const Entry& row : (*this)[constraint]) {
                        if (row.node >= Index(begin) && row.node < Index(end))
                          add_row((*this)[constraint], row, responses[constraint].hessian);
                      }
                    }
                  });
  return fits;
}

}  // namespace lissom
