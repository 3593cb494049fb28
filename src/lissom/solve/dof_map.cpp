#include "lissom/solve/dof_map.hpp"

#include "lissom/math/decompose.hpp"
#include "lissom/math/row_sum.hpp"

namespace lissom {
namespace {

using Weights = std::array<double, 4>;

Weights product(const std::array<double, 16>& matrix, const Weights& vector) {
  Weights result{};
  for (int i = 0; i < 16; ++i) result[i / 4] += matrix[i] * vector[i % 4];
  return result;
}

// From the first corner, so that a place far from the origin costs no digits.
Vec3 sum_of(const Weights& weights, const Vec3* corners) {
  return corners[0] + (weights[1] * (corners[1] - corners[0]) + weights[2] * (corners[2] - corners[0]) +
                       weights[3] * (corners[3] - corners[0]));
}

Mat3 symmetric_part(const Mat3& matrix) { return 0.5 * (matrix + transposed(matrix)); }

Mat3 stretch_of(const Mat3& deformation) {
  return symmetric_part(transposed(nearest_rotation(deformation)) * deformation);
}

}  // namespace

// The unknowns that move a vertex when nothing is held.
template <class Use>
void DofMap::for_movers(Index vertex, const Use& use) const {
  if (const Carrier* carrier = carrier_under(vertex))
    return carrier->for_corners(carrier->site_of(vertex), [&](Index corner, double) { use(corner); });
  const Index rigid = topology_.rigid_of[vertex];
  if (rigid < 0) return use(vertex);
  for (int corner = 0; corner < 4; ++corner) use(model_.rigids[rigid].first_control + corner);
}

DofMap::DofMap(const Model& model, const Topology& topology) : model_(model), topology_(topology) {
  for (const Rigid& rigid : model.rigids) {
    Group& group = groups_.emplace_back();
    for (const Index embedded_vertex : rigid.embedded)
      group.weights.push_back(rigid.weights_at(model.rest[embedded_vertex] - model.rest[rigid.center()]));
  }
  if (is_identity()) return;
  hold(Field(model.rest.size(), {1, 1, 1}));
  std::vector<bool> is_batched(model.rest.size());
  for (const Batch& batch : model.batches) {
    if (batch.kind->joins) continue;
    for (const Index vertex : batch.vertices) is_batched[vertex] = true;
  }
  moved_by_ = Lists::collect(model.vertex_count(), [&](const auto& add) {
    for (Index vertex = 0; vertex < model.vertex_count(); ++vertex) {
      const Carrier* carrier = carrier_under(vertex);
      if (carrier == nullptr || (carrier->vertices.contains(vertex) &&
                                 (model.bears_energy(carrier->tets.begin) || is_batched[vertex])))
        for_movers(vertex, [&](Index unknown) { add(unknown, vertex); });
    }
  });
}

void DofMap::carry(Field& values) const {
  for (const Carrier& carrier : model_.carriers) carrier.carry(values);
}

void DofMap::hold(const Field& free) {
  if (is_identity() || free == free_) return;
  free_ = free;
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    const std::vector<Index>& embedded = model_.rigids[index].embedded;
    for (int axis = 0; axis < 3; ++axis) {
      Constraint& constraint = groups_[index].axes[axis] = {};
      Matrix4 sum{};
      for (Index i = 0; i < Index(embedded.size()); ++i) {
        if (free[embedded[i]][axis] != 0) continue;
        constraint.held.push_back(i);
        const Weights& weights = groups_[index].weights[i];
        for (int entry = 0; entry < 16; ++entry) sum[entry] += weights[entry / 4] * weights[entry % 4];
      }
      // Points within 1e-4 of the body's size from a line are a hinge: a file's rounding must not lock it.
      split_by_rank(sum, 1e-8, constraint.inverse, constraint.freedom);
    }
  }
}

std::array<Vec3, 4> DofMap::shares_of(Index vertex) const {
  const Index index = topology_.rigid_of[vertex];
  const Rigid& rigid = model_.rigids[index];
  Weights weights{};
  if (const Index corner = vertex - rigid.first_control; corner >= 0 && corner < 4) {
    weights[corner] = 1;
  } else {
    weights = rigid.weights_at(model_.rest[vertex] - model_.rest[rigid.center()]);
  }
  std::array<Vec3, 4> shares{};
  for (int axis = 0; axis < 3; ++axis) {
    const Weights free = product(groups_[index].axes[axis].freedom, weights);
    for (int corner = 0; corner < 4; ++corner) shares[corner][axis] = free_[vertex][axis] * free[corner];
  }
  return shares;
}

void DofMap::fit_held(Index index, Field& position) const {
  const Rigid& rigid = model_.rigids[index];
  const Group& group = groups_[index];
  Vec3* const corners = &position[rigid.first_control];
  const double rounding = 32 * std::numeric_limits<double>::epsilon() * (norm(corners[0]) + rigid.radii.x);
  for (int axis = 0; axis < 3; ++axis) {
    // Twice, as the normal equations of a narrow hold lose digits.
    for (int round = 0; round < 2; ++round) {
      Weights miss{};
      for (const Index i : group.axes[axis].held) {
        const double lag = position[rigid.embedded[i]][axis] - sum_of(group.weights[i], corners)[axis];
        for (int corner = 0; corner < 4; ++corner) miss[corner] += group.weights[i][corner] * lag;
      }
      const Weights move = product(group.axes[axis].inverse, miss);
      if (std::ranges::all_of(move, [&](double one) { return std::abs(one) <= rounding; })) break;
      for (int corner = 0; corner < 4; ++corner) corners[corner][axis] += move[corner];
    }
  }
}

void DofMap::prolong(Index index, Field& position) const {
  fit_held(index, position);
  const Rigid& rigid = model_.rigids[index];
  // Copied, so that the stores below cannot alias them.
  std::array<Vec3, 4> corners;
  std::copy_n(&position[rigid.first_control], 4, corners.begin());
  parallel_for(rigid.embedded.size(), light_grain, [&](std::size_t i) {
    const Index embedded_vertex = rigid.embedded[i];
    const Vec3 place = sum_of(groups_[index].weights[i], corners.data());
    for (int axis = 0; axis < 3; ++axis) {
      if (free_[embedded_vertex][axis] != 0) position[embedded_vertex][axis] = place[axis];
    }
  });
}

void DofMap::prolong(Field& position) const {
  for (Index index = 0; index < Index(groups_.size()); ++index) prolong(index, position);
  carry(position);
}

// The rigid turns about its centre, or along a held axis about the middle of what is held.
void DofMap::reshape(Index index, const Mat3& stretch, Field& position) const {
  const Rigid& rigid = model_.rigids[index];
  const Group& group = groups_[index];
  Vec3* const corners = &position[rigid.first_control];
  const Mat3 deformation = rigid.deformation(position);
  const Mat3 change = (nearest_rotation(deformation) * stretch - deformation) * rigid.axes;
  for (int corner = 0; corner < 4; ++corner)
    corners[corner] += change * times(control_signs[corner], rigid.radii);
  Vec3 shift;
  for (int axis = 0; axis < 3; ++axis) {
    for (const Index i : group.axes[axis].held) {
      shift[axis] += (position[rigid.embedded[i]][axis] - sum_of(group.weights[i], corners)[axis]) /
                     double(group.axes[axis].held.size());
    }
  }
  for (int corner = 0; corner < 4; ++corner) corners[corner] += shift;
}

void DofMap::prolong_rigidly(const Field& reference, Field& position) const {
  for (Index index = 0; index < Index(groups_.size()); ++index) {
    const Mat3 stretch = stretch_of(model_.rigids[index].deformation(reference));
    reshape(index, stretch, position);
    // Fixtures that turn the rigid are met by turns with its shape.
    for (int round = 0; round < 4; ++round) {
      fit_held(index, position);
      reshape(index, stretch, position);
    }
    prolong(index, position);
  }
  carry(position);
}

void DofMap::retract(const Field& from, Field& to) const {
  for (Index index = 0; index < Index(groups_.size()); ++index) {
    const Rigid& rigid = model_.rigids[index];
    fit_held(index, to);
    const Mat3 before = rigid.deformation(from);
    reshape(index, stretch_of(symmetric_part(rigid.deformation(to) * inverse(before)) * before), to);
    prolong(index, to);
  }
  carry(to);
}

void DofMap::gather_embedded(Field& gradient) const {
  for (const Carrier& carrier : model_.carriers) carrier.gather(gradient);
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    const Rigid& rigid = model_.rigids[index];
    const Group& group = groups_[index];
    Vec3* const corners = &gradient[rigid.first_control];
    for (std::size_t i = 0; i < rigid.embedded.size(); ++i) {
      Vec3& own = gradient[rigid.embedded[i]];
      if (own == Vec3()) continue;
      for (int corner = 0; corner < 4; ++corner) corners[corner] += group.weights[i][corner] * own;
      own = {};
    }
  }
}

void DofMap::prolong_move(Field& move) const {
  carry(move);
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    const Rigid& rigid = model_.rigids[index];
    const Group& group = groups_[index];
    Vec3* const corners = &move[rigid.first_control];
    for (int axis = 0; axis < 3; ++axis) {
      const Constraint& constraint = group.axes[axis];
      if (constraint.held.empty()) continue;
      Weights held{};
      for (const Index i : constraint.held) {
        for (int corner = 0; corner < 4; ++corner)
          held[corner] += group.weights[i][corner] * move[rigid.embedded[i]][axis];
      }
      const Weights fitted = product(constraint.inverse, held),
                    left = product(constraint.freedom,
                                   {corners[0][axis], corners[1][axis], corners[2][axis], corners[3][axis]});
      for (int corner = 0; corner < 4; ++corner) corners[corner][axis] = fitted[corner] + left[corner];
    }
    for (std::size_t i = 0; i < rigid.embedded.size(); ++i)
      move[rigid.embedded[i]] = sum_of(group.weights[i], corners);
  }
}

void DofMap::restrict(Field& gradient) const {
  gather_embedded(gradient);
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    const Rigid& rigid = model_.rigids[index];
    const Group& group = groups_[index];
    Vec3* const corners = &gradient[rigid.first_control];
    for (int axis = 0; axis < 3; ++axis) {
      const Constraint& constraint = group.axes[axis];
      if (constraint.held.empty()) continue;
      const Weights whole{corners[0][axis], corners[1][axis], corners[2][axis], corners[3][axis]};
      const Weights spread = product(constraint.inverse, whole), left = product(constraint.freedom, whole);
      for (const Index i : constraint.held) {
        gradient[rigid.embedded[i]][axis] =
            std::inner_product(spread.begin(), spread.end(), group.weights[i].begin(), 0.0);
      }
      for (int corner = 0; corner < 4; ++corner) corners[corner][axis] = left[corner];
    }
  }
}

Lists DofMap::restricted(const Lists& pattern) const {
  const Lists reached = Lists::distinct(pattern.size(), pattern.size(), [&](Index vertex, const auto& add) {
    for (const Index other : pattern[vertex]) for_movers(other, add);
  });
  return Lists::distinct(pattern.size(), pattern.size(), [&](Index unknown, const auto& add) {
    add(unknown);
    for (const Index vertex : moved_by_[unknown]) std::ranges::for_each(reached[vertex], add);
  });
}

BlockMatrix DofMap::restrict(const BlockMatrix& hessian, const Lists& pattern,
                             std::span<const double> stiffness) const {
  BlockMatrix result(pattern);
  parallel_ranges(hessian.size(), 256, [&](std::size_t begin, std::size_t end) {
    RowSum row(hessian.size());  // of J^T H, which is then multiplied by J
    std::vector<Index> place_of(hessian.size());
    for (auto unknown = Index(begin); unknown < Index(end); ++unknown) {
      for (const Index vertex : moved_by_[unknown]) {
        for_unknowns(vertex, [&](Index mover, const Vec3& left) {
          if (mover != unknown) return;
          const Mat3* block = hessian.row(vertex);
          for (const Index other : hessian.pattern()[vertex]) {
            const Mat3& one = *block++;
            row[other] += Mat3{times(left, one.x), times(left, one.y), times(left, one.z)};
          }
        });
      }
      Index place = 0;
      for (const Index column : pattern[unknown]) place_of[column] = place++;
      row.drain([&](Index vertex, const Mat3& sum) {
        for_unknowns(vertex, [&](Index column, const Vec3& right) {
          result.row(unknown)[place_of[column]] += Mat3{right.x * sum.x, right.y * sum.y, right.z * sum.z};
        });
      });
    }
  });
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    const Index first = model_.rigids[index].first_control;
    for (int entry = 0; entry < 16; ++entry) {
      Mat3& block = result(first + entry / 4, first + entry % 4);
      for (int axis = 0; axis < 3; ++axis)
        block(axis, axis) +=
            stiffness[index] * (double(entry % 5 == 0) - groups_[index].axes[axis].freedom[entry]);
    }
  }
  return result;
}

}  // namespace lissom
