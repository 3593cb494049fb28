#include "lissom/device/fronts.hpp"

#include "lissom/math/elimination.hpp"
#include "lissom/math/threads.hpp"

namespace lissom::device {
namespace {

// A front takes in a child while the two have few nodes, or that stores few zeros: a level costs launches.
constexpr Index few_pivots = 24;
constexpr double few_zeros = 0.2;

// The ranks from `begin` up to the end of a panel.
struct Supernode {
  Index begin, panel;
  double needed;  // the blocks that are not zeros of its own making
};

std::vector<Supernode> amalgamate(const Elimination& plan) {
  std::vector<Supernode> merged;
  for (Index panel = 0; panel < plan.panel_count(); ++panel) {
    const Index end = plan.first_column[panel + 1];
    const auto stored = [&, below = double(plan.rows[panel].size()) - plan.width(panel)](Index begin) {
      return (end - begin) * (below + (end - begin + 1) / 2.0);
    };
    Supernode own{plan.first_column[panel], panel, stored(plan.first_column[panel])};
    for (; !merged.empty(); merged.pop_back()) {
      const Supernode& last = merged.back();
      const std::span<const Index> below = plan.rows[last.panel].subspan(plan.width(last.panel));
      if (below.empty() || below[0] >= end) break;
      if (end - last.begin > few_pivots && stored(last.begin) > (1 + few_zeros) * (last.needed + own.needed))
        break;
      own = {last.begin, panel, last.needed + own.needed};
    }
    merged.push_back(own);
  }
  return merged;
}

}  // namespace

FrontPlan::FrontPlan(const Lists& pattern, std::vector<Index> first_order) {
  const Elimination plan = plan_elimination(pattern, std::move(first_order));
  order = plan.node_at;
  rank_of = plan.rank_of;
  const std::vector<Supernode> supernodes = amalgamate(plan);
  const auto count = Index(supernodes.size());
  const auto width_of = [&](Index i) {
    return plan.first_column[supernodes[i].panel + 1] - supernodes[i].begin;
  };
  const auto below = [&](Index i) {
    return plan.rows[supernodes[i].panel].subspan(plan.width(supernodes[i].panel));
  };

  front_of_rank.resize(order.size());
  std::vector<Index> depth(count), sorted(count);
  for (Index i = count - 1; i >= 0; --i) {
    std::fill_n(front_of_rank.begin() + supernodes[i].begin, width_of(i), i);
    if (!below(i).empty()) depth[i] = depth[front_of_rank[below(i)[0]]] + 1;
  }
  std::iota(sorted.begin(), sorted.end(), 0);
  std::stable_sort(sorted.begin(), sorted.end(), [&](Index a, Index b) {
    return std::pair(depth[a], width_of(a)) > std::pair(depth[b], width_of(b));
  });
  for (Index front = 0; front < count; ++front)
    std::fill_n(front_of_rank.begin() + supernodes[sorted[front]].begin, width_of(sorted[front]), front);
  const Lists children_of = Lists::collect(count, [&](const auto& add) {
    for (Index front = 0; front < count; ++front) {
      if (!below(sorted[front]).empty()) add(front_of_rank[below(sorted[front])[0]], front);
    }
  });

  std::vector<Index> row_of_rank(order.size());
  std::size_t numbers = 0;
  for (Index front = 0; front < count; ++front) {
    const Index i = sorted[front], width = width_of(i), size = width + Index(below(i).size());
    if (front == 0 || depth[i] != depth[sorted[front - 1]]) {
      levels.push_back({front, front});
      numbers = 0;
    }
    Level& level = levels.back();
    level = {level.first_front, front + 1, std::max(level.most_rows, size),
             std::max(level.most_below, size - width)};
    fronts.push_back({width, size, Index(children_of.first[front]), Index(children_of.first[front + 1]),
                      row_nodes.size(), numbers, block_count});
    numbers += std::size_t{9} * size * (size + step);
    std::size_t& scratch = scratch_numbers[(levels.size() - 1) % 2];
    scratch = std::max(scratch, numbers);
    block_count += std::size_t(size) * width;
    multiplications += 13.5 * width * (double(size) * size - width * (size - 2.0 * width / 3));

    for (Index row = 0; row < size; ++row) {
      const Index rank = row < width ? supernodes[i].begin + row : below(i)[row - width];
      row_of_rank[rank] = row;
      if (row < width) pivot_rows.push_back(Index(row_nodes.size()));
      if (row % Strip::rows == 0) strips.push_back({front, row});
      row_nodes.push_back(order[rank]);
      row_fronts.push_back(front);
    }
    first_row.push_back(row_nodes.size());
    first_pivot.push_back(pivot_rows.size());
    first_strip.push_back(strips.size());
    for (const Index child : children_of[front]) {
      children.push_back({child, places.size()});
      places.resize(places.size() + size, -1);
      Index row = fronts[child].width;
      for (const Index rank : below(sorted[child]))
        places[children.back().first_place + row_of_rank[rank]] = row++;
    }
  }
}

bool FrontPlan::covers(const Lists& pattern) const {
  return 0 == parallel_total(pattern.size(), [&](std::size_t node) {
           const Front& front = fronts[front_of_rank[rank_of[node]]];
           const auto rows = std::span(row_nodes).subspan(front.first_row, front.size);
           const auto by_rank = [&](Index a, Index b) { return rank_of[a] < rank_of[b]; };
           return std::count_if(pattern[Index(node)].begin(), pattern[Index(node)].end(), [&](Index other) {
             return rank_of[other] > rank_of[node] &&
                    !std::binary_search(rows.begin(), rows.end(), other, by_rank);
           });
         });
}

double FrontPlan::bytes() const {
  return double(sizeof(double) * (scratch_numbers[0] + scratch_numbers[1]) + sizeof(Mat3) * block_count);
}

}  // namespace lissom::device
