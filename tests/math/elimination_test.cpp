#include "lissom/math/elimination.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "lissom/math/supernodes.hpp"

namespace lissom::testing {
namespace {

using Graph = std::vector<std::set<Index>>;

void join(Graph& graph, Index a, Index b) { graph[a].insert(b), graph[b].insert(a); }

Lists lists_of(const Graph& graph) {
  return Lists::distinct(Index(graph.size()), Index(graph.size()), [&](Index node, const auto& add) {
    add(node);
    std::ranges::for_each(graph[node], add);
  });
}

/// For each rank, the later ones in its column of the factor.
Graph filled(const Lists& pattern, std::span<const Index> order) {
  std::vector<Index> rank_of(order.size());
  for (Index rank = 0; rank < pattern.size(); ++rank) rank_of[order[rank]] = rank;
  Graph below(order.size());
  for (Index rank = 0; rank < pattern.size(); ++rank) {
    std::set<Index>& own = below[rank];
    for (const Index node : pattern[order[rank]]) own.insert(rank_of[node]);
    own.erase(own.begin(), own.upper_bound(rank));
    if (!own.empty()) below[*own.begin()].insert(own.begin(), own.end());
  }
  return below;
}

double fill_of(const Lists& pattern, std::span<const Index> order) {
  double sum = 0;
  for (const std::set<Index>& column : filled(pattern, order)) sum += double(column.size());
  return sum;
}

TEST(Supernodes, HaveTheRowsOfTheirLastColumnsAndKeepTheFillOfEachOrdering) {
  std::mt19937 engine(1);
  for (Index size = 0; size < 240; size += 1 + size / 8) {
    Graph graph(size);
    for (Index edge = 0; edge < size * (size % 5) / 2; ++edge) join(graph, engine() % size, engine() % size);
    for (Index node = 0; node < size && size % 2 == 0; ++node) join(graph, size / 2, node);  // a hub
    const Lists pattern = lists_of(graph);
    for (const Ordering ordering : {Ordering::dissection, Ordering::least_fill, Ordering::least_degree}) {
      const std::vector<Index> order = order_of(pattern, ordering);
      ASSERT_TRUE(Index(order.size()) == size && std::set(order.begin(), order.end()).size() == order.size());
      const Supernodes found = find_supernodes(pattern, order);
      EXPECT_EQ(fill_of(pattern, found.node_at), fill_of(pattern, order));
      const Graph expected = filled(pattern, found.node_at);
      for (Index i = 0; i < found.below.size(); ++i)
        EXPECT_TRUE(std::ranges::equal(found.below[i], expected[found.first_rank[i + 1] - 1])) << size;
    }
  }
}

TEST(GreedyOrder, FillsAGridNoMoreThanDissectionDoes) {
  constexpr Index side = 30;
  Graph graph(side * side);
  for (Index node = 0; node < side * side; ++node) {
    if (node % side > 0) join(graph, node, node - 1);
    if (node >= side) join(graph, node, node - side);
  }
  const Lists pattern = lists_of(graph);
  const double dissected = fill_of(pattern, order_of(pattern, Ordering::dissection));
  EXPECT_LT(fill_of(pattern, order_of(pattern, Ordering::least_fill)), dissected);
  EXPECT_LT(fill_of(pattern, order_of(pattern, Ordering::least_degree)), 1.1 * dissected);
}

}  // namespace
}  // namespace lissom::testing
