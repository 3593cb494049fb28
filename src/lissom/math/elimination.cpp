#include "lissom/math/elimination.hpp"

#include <metis.h>

#include <Eigen/OrderingMethods>
#include <array>
#include <cstdlib>
#include <future>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>

#include "lissom/math/dense_kernel.hpp"

namespace lissom {
namespace {

constexpr Index widest_panel = DensePanel::most_columns / 3;

std::vector<Index> inverted(const std::vector<Index>& permutation) {
  std::vector<Index> inverse(permutation.size());
  for (Index i = 0; i < Index(permutation.size()); ++i) inverse[permutation[i]] = i;
  return inverse;
}

/// METIS_NodeND would handle SIGTERM and SIGABRT while it runs, and spoil the program's handlers. This entry
/// gives the same order, and leaves them alone.
std::vector<Index> order_by_metis(std::vector<idx_t>& first, std::vector<idx_t>& neighbours) {
  std::vector<idx_t> order(first.size() - 1);
  // It aborts where memory runs out, so ask first for more than it takes.
  ::operator delete(::operator new(sizeof(idx_t) * (12 * neighbours.size() + 60 * order.size())));
  // It seeds and draws from the C library's generator, whose state is the program's.
  static std::mutex generator;
  const std::scoped_lock lock(generator);
  alignas(std::int32_t) char own_state[128];
  char* const programs_state = initstate(1, own_state, sizeof own_state);
  std::vector<idx_t> rank(order.size());
  idx_t size = 0;
  const int status = METIS_NodeNDP(idx_t(order.size()), first.data(), neighbours.data(), nullptr, 1, nullptr,
                                   order.data(), rank.data(), &size);
  setstate(programs_state);
  if (status != METIS_OK) throw std::runtime_error("METIS failed with status " + std::to_string(status));
  return {order.begin(), order.end()};
}

std::vector<Index> dissect(const Lists& pattern) {
  std::vector<idx_t> first{0}, neighbours;
  for (Index node = 0; node < pattern.size(); ++node) {
    for (const Index other : pattern[node]) {
      if (other != node) neighbours.push_back(other);
    }
    first.push_back(idx_t(neighbours.size()));
  }
  if (neighbours.empty()) {
    std::vector<Index> order(pattern.size());
    std::iota(order.begin(), order.end(), 0);
    return order;
  }
  // It cannot be broken off, so an interrupt leaves it to end on a thread of its own.
  std::packaged_task<std::vector<Index>()> task(
      [first = std::move(first), neighbours = std::move(neighbours)]() mutable {
        return order_by_metis(first, neighbours);
      });
  std::future<std::vector<Index>> order = task.get_future();
  std::thread(std::move(task)).detach();
  while (order.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) poll_interrupt();
  return order.get();
}

std::vector<Index> by_least_degree(const Lists& pattern) {
  Eigen::SparseMatrix<char> graph(pattern.size(), pattern.size());
  graph.resizeNonZeros(Eigen::Index(pattern.items.size()));
  std::ranges::copy(pattern.first, graph.outerIndexPtr());
  std::ranges::copy(pattern.items, graph.innerIndexPtr());
  std::fill_n(graph.valuePtr(), pattern.items.size(), 1);
  Eigen::PermutationMatrix<Eigen::Dynamic> order;
  Eigen::AMDOrdering<Index>()(graph.selfadjointView<Eigen::Lower>(), order);
  return {order.indices().begin(), order.indices().end()};
}

// For each rank, the first row below the diagonal in its column of the factor, or -1.
std::vector<Index> elimination_tree(const Lists& pattern, const Elimination& plan) {
  std::vector<Index> parent(pattern.size(), -1), ancestor(pattern.size(), -1);
  for (Index rank = 0; rank < pattern.size(); ++rank) {
    for (const Index other : pattern[plan.node_at[rank]]) {
      for (Index at = plan.rank_of[other]; at >= 0 && at < rank;) {
        const Index next = ancestor[at];
        ancestor[at] = rank;
        if (next < 0) parent[at] = rank;
        at = next;
      }
    }
  }
  return parent;
}

// Renumbers so that each subtree is a run of ranks that ends in its root.
void put_in_postorder(const std::vector<Index>& parent, Elimination& plan) {
  const auto count = Index(parent.size());
  std::vector<Index> size(count, 1), end(count);
  for (Index rank = 0; rank < count; ++rank) {
    if (parent[rank] >= 0) size[parent[rank]] += size[rank];
  }
  Index forest_end = count;
  for (Index rank = count - 1; rank >= 0; --rank) {
    Index& room_end = parent[rank] < 0 ? forest_end : end[parent[rank]];
    end[rank] = room_end - 1;
    plan.rank_of[plan.node_at[rank]] = room_end - 1;
    room_end -= size[rank];
  }
  plan.node_at = inverted(plan.rank_of);
}

std::vector<Index> column_lengths(const Lists& pattern, const Elimination& plan,
                                  const std::vector<Index>& parent) {
  std::vector<Index> length(pattern.size(), 1), seen_in(pattern.size(), -1);
  for (Index rank = 0; rank < pattern.size(); ++rank) {
    poll_now_and_then(rank);
    for (const Index other : pattern[plan.node_at[rank]]) {
      for (Index at = plan.rank_of[other]; at < rank && seen_in[at] != rank; at = parent[at]) {
        seen_in[at] = rank;
        ++length[at];
      }
    }
  }
  return length;
}

// A column joins the panel of its last child while that stores few zeros.
std::vector<Index> panel_boundaries(const std::vector<Index>& parent, const std::vector<Index>& length) {
  std::vector<Index> first_column;
  double needed = 0;
  for (Index rank = 0; rank < Index(parent.size()); ++rank) {
    const double width = rank == 0 ? 0 : rank + 1 - first_column.back();
    const double stored = width * length[rank] + width * (width - 1) / 2;
    needed += length[rank];
    if (rank == 0 || parent[rank - 1] != rank || width > widest_panel || stored > 1.1 * needed + 8) {
      first_column.push_back(rank);
      needed = length[rank];
    }
  }
  first_column.push_back(Index(parent.size()));
  return first_column;
}

// Fills in the rows, children and updates of the panels, and returns each one's parent.
std::vector<Index> link_panels(const Lists& pattern, Elimination& plan) {
  const Index count = Index(plan.first_column.size()) - 1;
  std::vector<Index> panel_of(pattern.size()), parent(count, -1), seen_in(pattern.size(), -1);
  for (Index panel = 0; panel < count; ++panel) {
    std::fill_n(panel_of.begin() + plan.first_column[panel], plan.width(panel), panel);
  }
  std::vector<std::vector<Index>> children(count);
  plan.updates.resize(count);
  std::vector<Index> rows;
  for (Index panel = 0; panel < count; ++panel) {
    rows.clear();
    const auto add = [&](Index rank) {
      if (rank >= plan.first_column[panel] && seen_in[rank] != panel) rows.push_back(rank);
      seen_in[rank] = panel;
    };
    for (Index rank = plan.first_column[panel]; rank < plan.first_column[panel + 1]; ++rank) {
      for (const Index other : pattern[plan.node_at[rank]]) add(plan.rank_of[other]);
    }
    for (const Index child : children[panel]) {
      for (const Index rank : plan.rows[child]) add(rank);
      plan.children.items.push_back(child);
    }
    plan.children.end_list();
    std::sort(rows.begin(), rows.end());
    plan.rows.items.insert(plan.rows.items.end(), rows.begin(), rows.end());
    plan.rows.end_list();

    for (Index i = plan.width(panel); i < Index(rows.size()); ++i) {
      const Index target = panel_of[rows[i]];
      if (target != panel_of[rows[i - 1]]) plan.updates[target].push_back({panel, i, 0});
      ++plan.updates[target].back().count;
      if (parent[panel] < 0) children[parent[panel] = target].push_back(panel);
    }
  }
  for (Index panel = 0; panel < count; ++panel) {
    for (const Index rank : plan.rows[panel].subspan(plan.width(panel))) {
      const std::span<const Index> above = plan.rows[parent[panel]];
      plan.place_in_parent.items.push_back(std::lower_bound(above.begin(), above.end(), rank) -
                                           above.begin());
    }
    plan.place_in_parent.end_list();
  }
  return parent;
}

// A small subtree is one task, and so is a chain of panels above such subtrees.
void schedule(const std::vector<Index>& parent, Elimination& plan) {
  const Index count = plan.panel_count();
  std::vector<double> work(count, 0.0);
  double total = 0;
  for (Index panel = 0; panel < count; ++panel) {
    const double own = double(plan.width(panel)) * double(plan.rows[panel].size());
    total += own;
    work[panel] += own;
    if (parent[panel] >= 0) work[parent[panel]] += work[panel];
  }
  const double small = std::max(total / 16, 4000.0);

  std::vector<Index> task_of(count), stage_of;
  for (Index panel = count - 1; panel >= 0; --panel) {
    const Index above = parent[panel];
    const auto is_large = [&](Index one) { return work[one] > small; };
    if (above >= 0 && (!is_large(above) ||
                       (is_large(panel) && std::ranges::count_if(plan.children[above], is_large) == 1))) {
      task_of[panel] = task_of[above];
    } else {
      task_of[panel] = Index(stage_of.size());
      stage_of.push_back(0);
    }
  }
  Index last_stage = 0;
  for (Index panel = 0; panel < count; ++panel) {
    if (parent[panel] < 0 || task_of[parent[panel]] == task_of[panel]) continue;
    Index& stage = stage_of[task_of[parent[panel]]];
    stage = std::max(stage, stage_of[task_of[panel]] + 1);
    last_stage = std::max(last_stage, stage);
  }
  plan.tasks = Lists::by_label(Index(stage_of.size()), task_of);
  plan.stages = Lists::by_label(last_stage + 1, stage_of);
}

}  // namespace

std::vector<Index> order_of(const Lists& pattern, Ordering ordering) {
  // Up to this size the factors are much the same.
  constexpr Index few_nodes = 200;
  return ordering == Ordering::dissection && pattern.size() > few_nodes ? dissect(pattern)
                                                                        : by_least_degree(pattern);
}

Elimination plan_elimination(const Lists& pattern, std::vector<Index> order) {
  Elimination plan;
  plan.node_at = std::move(order);
  plan.rank_of = inverted(plan.node_at);
  put_in_postorder(elimination_tree(pattern, plan), plan);
  const std::vector<Index> parent = elimination_tree(pattern, plan);
  plan.first_column = panel_boundaries(parent, column_lengths(pattern, plan, parent));
  schedule(link_panels(pattern, plan), plan);
  return plan;
}

}  // namespace lissom
