#include "lissom/terms/solid/solid_adjoint.hpp"

namespace lissom {
namespace {

void add_edges(const Tet& tet, const Mat3& by_edges, Field& slopes) {
  for (int edge = 0; edge < 3; ++edge) slopes[tet[edge + 1]] += by_edges[edge];
  slopes[tet[0]] -= by_edges.x + by_edges.y + by_edges.z;
}

}  // namespace

SolidAdjoint::SolidAdjoint(const Model& model)
    : model_(model), kernel_(with_instruction_set(preferred_instruction_set(), [](auto set) {
        return tet_adjoint_kernel<set()>();
      })) {
  blocks_.reserve(model.tets.size() / TetBlock::size + law_names.size());
  for (std::size_t law = 0; law < law_names.size(); ++law) {
    for (Index tet = 0; tet < Index(model.tets.size()); ++tet) {
      const Material& material = model.material_of(tet);
      if (material.law != Law(law) || !model.is_swept(tet)) continue;
      const std::size_t lane = tet_in_.size() % TetBlock::size;
      if (lane == 0) blocks_.push_back({.law = material.law});
      tet_in_.push_back(tet);
      TetBlock& block = blocks_.back();
      const Mat3 edges = edge_matrix(model.rest, model.tets[tet]), rest_inverse = inverse(edges);
      for (int i = 0; i < 9; ++i) block.rest_inverse[i][lane] = rest_inverse[i / 3][i % 3];
      for (int i = 0; i < 4; ++i) block.corners[i][lane] = 4 * model.tets[tet][i];
      block.volume[lane] = determinant(edges) / 6;
      block.mu[lane] = material.mu;
      block.lam[lane] = material.lam;
      block.damping[lane] = material.damping;
    }
    tet_in_.resize(blocks_.size() * TetBlock::size, -1);
  }
  if (std::ranges::any_of(model.materials, [](const Material& one) { return one.damping > 0; }))
    by_edges_.resize(tet_in_.size());
  for (AlignedVector<double>& points : points_) points.resize(4 * model.rest.size());
}

void SolidAdjoint::add(const Field& position, const Field& start, double inverse_dt, const Field& adjoint,
                       Field& by_start) {
  if (blocks_.empty()) return;
  parallel_for(position.size(), light_grain, [&](std::size_t i) {
    for (int axis = 0; axis < 3; ++axis) {
      points_[0][4 * i + axis] = position[i][axis];
      points_[1][4 * i + axis] = start[i][axis];
      points_[2][4 * i + axis] = adjoint[i][axis];
    }
  });
  const TetPoints points{points_[0].data(), points_[1].data(), points_[2].data()};
  const bool is_damped = !by_edges_.empty() && inverse_dt > 0;
  parallel_for(blocks_.size(), 128, [&](std::size_t i) {
    kernel_(blocks_[i], points, inverse_dt, is_damped ? &by_edges_[i * TetBlock::size] : nullptr);
  });
  for (std::size_t i = 0; is_damped && i < tet_in_.size(); ++i) {
    if (tet_in_[i] >= 0) add_edges(model_.tets[tet_in_[i]], by_edges_[i], by_start);
  }
}

void SolidAdjoint::deposit(Constants& by_constants) const {
  for (std::size_t i = 0; i < tet_in_.size(); ++i) {
    if (tet_in_[i] < 0) continue;
    const TetBlock& block = blocks_[i / TetBlock::size];
    const std::size_t lane = i % TetBlock::size;
    by_constants.tets[tet_in_[i]] += {block.by_mu[lane], block.by_lam[lane], block.by_damping[lane]};
    Mat3 by_strain;
    for (int k = 0; k < 3; ++k) {
      by_strain(k, k) = block.by_strain[k][lane];
      by_strain(k, (k + 1) % 3) = by_strain((k + 1) % 3, k) = block.by_strain[3 + k][lane];
    }
    const Tet& tet = model_.tets[tet_in_[i]];
    add_edges(tet, by_strain * transposed(inverse(edge_matrix(model_.rest, tet))), by_constants.rest);
  }
}

}  // namespace lissom
