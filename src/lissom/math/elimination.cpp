#include "lissom/math/elimination.hpp"

#include "lissom/math/dense_kernel.hpp"
#include "lissom/math/supernodes.hpp"

namespace lissom {
namespace {

constexpr Index widest_panel = DensePanel::most_columns / 3;

// A wide supernode is a chain of panels.
void cut_into_panels(const Lists& below, std::span<const Index> first_rank, Elimination& plan) {
  for (Index supernode = 0; supernode < below.size(); ++supernode) {
    const Index end = first_rank[supernode + 1];
    for (Index first = first_rank[supernode]; first < end; first += widest_panel) {
      plan.first_column.push_back(first);
      for (Index rank = first; rank < end; ++rank) plan.rows.items.push_back(rank);
      plan.rows.items.insert(plan.rows.items.end(), below[supernode].begin(), below[supernode].end());
      plan.rows.end_list();
    }
  }
  plan.first_column.push_back(first_rank.back());
}

// Fills in the children and updates of the panels, and returns each one's parent.
std::vector<Index> link_panels(Elimination& plan) {
  const Index count = plan.panel_count();
  std::vector<Index> panel_of(plan.rank_of.size()), parent(count, -1);
  for (Index panel = 0; panel < count; ++panel)
    std::fill_n(panel_of.begin() + plan.first_column[panel], plan.width(panel), panel);
  std::vector<Index> targets, starts(plan.rank_of.size() + 1);
  for (Index panel = 0; panel < count; ++panel) {
    const std::span<const Index> rows = plan.rows[panel];
    Index runs = 0;
    for (Index i = plan.width(panel); i < Index(rows.size()); ++i) {
      starts[runs] = i;
      runs += Index(panel_of[rows[i]] != panel_of[rows[i - 1]]);
    }
    starts[runs] = Index(rows.size());
    if (runs > 0) parent[panel] = panel_of[rows[starts[0]]];
    for (Index run = 0; run < runs; ++run) {
      plan.updates.push_back({panel, starts[run], starts[run + 1] - starts[run]});
      targets.push_back(panel_of[rows[starts[run]]]);
    }
    plan.place_in_parent.first.push_back(plan.place_in_parent.first.back() + rows.size() - plan.width(panel));
  }
  plan.updates_of = Lists::by_label(count, targets);
  plan.children = Lists::collect(count, [&](const auto& add) {
    for (Index panel = 0; panel < count; ++panel) {
      if (parent[panel] >= 0) add(parent[panel], panel);
    }
  });
  return parent;
}

void place_in_parents(Elimination& plan) {
  plan.place_in_parent.items.resize(plan.place_in_parent.first.back());
  std::vector<Index> place_of(plan.rank_of.size());
  for (Index panel = 0; panel < plan.panel_count(); ++panel) {
    if (plan.children[panel].empty()) continue;
    for (Index place = 0; const Index rank : plan.rows[panel]) place_of[rank] = place++;
    for (const Index child : plan.children[panel]) {
      Index* places = plan.place_in_parent.items.data() + plan.place_in_parent.first[child];
      for (const Index rank : plan.rows[child].subspan(plan.width(child))) *places++ = place_of[rank];
    }
  }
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

Elimination plan_elimination(const Lists& pattern, std::span<const Index> order) {
  Supernodes supernodes = find_supernodes(pattern, order);
  Elimination plan{std::move(supernodes.node_at), std::move(supernodes.rank_of)};
  cut_into_panels(supernodes.below, supernodes.first_rank, plan);
  schedule(link_panels(plan), plan);
  place_in_parents(plan);
  return plan;
}

}  // namespace lissom
