#include "lissom/device/two_grid.hpp"

#include "lissom/device/two_grid_kernels.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom::device {

template <class Use>
void TwoGrid::for_nodes(Index vertex, const Use& use) const {
  const std::array<double, 8> weights = space_.weights_of(vertex);
  for (int corner = 0; corner < 8; ++corner) {
    if (weights[corner] != 0) use(space_.nodes_of(vertex)[corner], weights[corner]);
  }
}

TwoGrid::TwoGrid(const Model& model, const Topology& topology, const Lists& pattern)
    : space_(model, topology, tuning::device_fineness),
      frames_(model, topology, space_.patches(), space_.patches_at_nodes(topology)),
      vertex_count_(model.rest.size()),
      block_count_(pattern.items.size()) {
  const Index nodes = space_.node_count();
  const Lists reached = Lists::distinct(pattern.size(), nodes, [&](Index vertex, const auto& add) {
    for (const Index other : pattern[vertex]) for_nodes(other, [&](Index node, double) { add(node); });
  });
  const Lists support = Lists::collect(nodes, [&](const auto& add) {
    for (Index vertex = 0; vertex < pattern.size(); ++vertex)
      for_nodes(vertex, [&](Index node, double) { add(node, vertex); });
  });
  coarse_pattern_ = Lists::distinct(nodes, nodes, [&](Index node, const auto& add) {
    add(node);
    for (const Index vertex : support[node]) {
      for (const Index other : reached[vertex]) add(other);
    }
  });
  support_weights_.assign(support.items.size(), [&](double* weights) {
    parallel_for(nodes, 16, [&](std::size_t node) {
      for (std::size_t i = support.first[node]; i < support.first[node + 1]; ++i) {
        weights[i] = 0;
        for_nodes(support.items[i],
                  [&](Index own, double weight) { weights[i] += own == node ? weight : 0; });
      }
    });
  });
  stencils_.assign(vertex_count_, [&](Stencil8* stencils) {
    parallel_for(vertex_count_, light_grain, [&](std::size_t vertex) {
      std::copy_n(space_.nodes_of(Index(vertex)).begin(), 8, stencils[vertex].nodes);
      std::copy_n(space_.weights_of(Index(vertex)).begin(), 8, stencils[vertex].weights);
    });
  });
  support_.assign(support);
  reached_.assign(reached);
  reaching_.assign(owners_of(reached));
  coarse_.set_pattern(coarse_pattern_);
  coarse_rows_.assign(owners_of(coarse_pattern_));
  half_product_.resize(reached.items.size());
  for (Buffer<Mat3>* buffer : {&inverses_, &turns_}) buffer->resize(vertex_count_);
  for (Buffer<Vec3>* buffer : {&direction_, &other_}) buffer->resize(vertex_count_);
  on_nodes_.resize(nodes);
}

void TwoGrid::set_hosted_pattern(const Lists& pattern) {
  const Index nodes = space_.node_count();
  hosted_rows_ = Lists::collect(nodes, [&](const auto& add) {
    for (Index vertex = 0; vertex < pattern.size(); ++vertex) {
      if (!pattern[vertex].empty()) for_nodes(vertex, [&](Index node, double) { add(node, vertex); });
    }
  });
  hosted_pattern_ = Lists::distinct(nodes, nodes, [&](Index node, const auto& add) {
    for (const Index vertex : hosted_rows_[node]) {
      for (const Index other : pattern[vertex])
        for_nodes(other, [&](Index reached, double) { add(reached); });
    }
  });
  coarse_hosted_.set_pattern(hosted_pattern_);
  factor_.plan(coarse_pattern_, hosted_pattern_);
}

void TwoGrid::project(const Operator& matrix, const BlockMatrix& hosted) {
  if (!std::exchange(is_projected_, true)) {
    for_each(half_product_.size(),
             MultiplyRight{matrix.exact.own, reached_, reaching_, stencils_, half_product_});
    for_each_sum(coarse_rows_.size(), MultiplyLeft{support_, reached_, coarse_.pattern, support_weights_,
                                                   coarse_rows_, half_product_, coarse_.blocks()});
  }
  BlockMatrix projected(hosted_pattern_);
  parallel_for(hosted_rows_.size(), 16, [&](std::size_t index) {
    const auto node = Index(index);
    for (const Index vertex : hosted_rows_[node]) {
      double share = 0;
      for_nodes(vertex, [&](Index own, double weight) { share += own == node ? weight : 0; });
      const Mat3* block = hosted.row(vertex);
      for (const Index other : hosted.pattern()[vertex]) {
        for_nodes(other,
                  [&](Index reached, double weight) { projected(node, reached) += share * weight * *block; });
        ++block;
      }
    }
  });
  coarse_hosted_.set_blocks(projected);
  factored_rotations_ = rotations_;
  follow(matrix);
  find_bound(matrix);
}

void TwoGrid::follow(const Operator& matrix) {
  node_turns_.assign(rotations_.size(), [&](Mat3* turns) {
    parallel_for(rotations_.size(), light_grain,
                 [&](std::size_t i) { turns[i] = rotations_[i] * transposed(factored_rotations_[i]); });
  });
  for_each(vertex_count_, FollowVertices{matrix, stencils_, node_turns_, inverses_, turns_});
}

void TwoGrid::find_bound(const Operator& matrix) {
  for_each(vertex_count_, ScatterValues{direction_});
  for (int i = 0; i < tuning::power_iterations; ++i) {
    for_each_sum(vertex_count_, Amplify{matrix.rough, inverses_, direction_, other_});
    direction_.swap(other_);
  }
  totals_.sum(0, vertex_count_, SquareOnDiagonal{matrix.exact, other_});
  totals_.sum(1, vertex_count_, SquareOnDiagonal{matrix.exact, direction_});
  const std::vector<double>& squares = totals_.read();
  bound_ = tuning::bound_margin * (squares[0] > 0 ? std::sqrt(squares[1] / squares[0]) : 1);
}

void TwoGrid::smooth(const Operator& matrix, const Buffer<Vec3>& load, int first, Buffer<Vec3>& move) {
  for (int i = first; i < tuning::smoothing_degree; ++i) {
    for_each_sum(vertex_count_,
                 Smooth{matrix.rough, (2.0 * i - 1) / (2 * i + 3), (8.0 * i + 4) / (2 * i + 3) / bound_,
                        inverses_, load, move, direction_, other_});
    move.swap(other_);
  }
}

void TwoGrid::apply(const Operator& matrix, const Buffer<Vec3>& load, Buffer<Vec3>& move) {
  for_each(vertex_count_, SmoothFromZero{4 / (3 * bound_), inverses_, load, direction_, move});
  smooth(matrix, load, 1, move);
  for_each_sum(vertex_count_, TurnResidualBack{matrix.rough, turns_, load, move, other_});
  for_each_sum(on_nodes_.size(), Restrict{support_, support_weights_, other_, on_nodes_});
  factor_.solve(on_nodes_, on_nodes_);
  for_each(vertex_count_, Prolong{stencils_, turns_, on_nodes_, move});
  smooth(matrix, load, 0, move);
}

double TwoGrid::factoring_cost() const {
  return factor_.factoring_cost() + cost_of(10 + tuning::power_iterations,
                                            (40.0 * tuning::power_iterations + 1000) * double(block_count_));
}

double TwoGrid::iteration_cost() const {
  constexpr double products = 2 * tuning::smoothing_degree + 2;  // the exact one counts double
  return factor_.solving_cost() +
         cost_of(12 + products, products * (40.0 * double(block_count_) + 200.0 * double(vertex_count_)));
}

}  // namespace lissom::device
