#include "lissom/math/cholesky.hpp"

#include <atomic>
#include <cstring>

#include "lissom/base/memory.hpp"

namespace lissom {
namespace {

constexpr int strip_nodes = DensePanel::strip_nodes, strip_rows = DensePanel::strip_rows;

int strips_for(std::size_t nodes) { return int(nodes + strip_nodes - 1) / strip_nodes; }

// Only a wide and tall panel repays a parallel loop.
template <class Body>
void for_strips(Index width, int begin, int end, const Body& body) {
  constexpr int grain = 3;
  if (width < strip_nodes || end - begin < 2 * grain) return body(begin, end);
  parallel_ranges(end - begin, grain,
                  [&](std::size_t from, std::size_t to) { body(begin + int(from), begin + int(to)); });
}

}  // namespace

Cholesky::Cholesky(const Lists& pattern, InstructionSet set, Ordering ordering)
    : Cholesky(pattern, order_of(pattern, ordering), set) {}

Cholesky::Cholesky(const Lists& pattern, std::vector<Index> order, InstructionSet set)
    : kernels_(with_instruction_set(set, [](auto chosen) { return dense_kernels<chosen()>(); })) {
  replan(pattern, std::move(order));
}

void Cholesky::replan(const Lists& pattern, std::vector<Index> order) {
  plan_ = plan_elimination(pattern, order);
  order_ = std::move(order);
  first_value_ = first_work_ = {0};
  values_.clear();
  rough_values_.clear();
  shift_.reset();
  multiplications_ = 0;
  for (Index index = 0; index < plan_.panel_count(); ++index) {
    const std::size_t nodes = plan_.rows[index].size(), columns = 3 * plan_.width(index);
    const std::size_t stored_rows = std::size_t{strip_rows} * strips_for(nodes);
    first_value_.push_back(first_value_.back() + stored_rows * columns);
    first_work_.push_back(first_work_.back() + stored_rows);
    multiplications_ += 0.5 * double(columns) * double(3 * nodes) * double(3 * nodes);
  }
  work_.resize(first_work_.back());
}

DensePanel Cholesky::panel(Index index) {
  const std::size_t nodes = plan_.rows[index].size();
  return {values_.data() + first_value_[index], int(3 * nodes), 3 * plan_.width(index)};
}

template <class Visit>
void Cholesky::visit_panels(bool upward, const Visit& visit) {
  const Index stages = plan_.stages.size();
  for (Index stage = 0; stage < stages; ++stage) {
    const std::span<const Index> tasks = plan_.stages[upward ? stage : stages - 1 - stage];
    parallel_tasks(tasks.size(), [&](std::size_t task) {
      const std::span<const Index> panels = plan_.tasks[tasks[task]];
      for (std::size_t i = 0; i < panels.size(); ++i) visit(panels[upward ? i : panels.size() - 1 - i]);
    });
  }
}

// The matrix's own blocks in the rows from `begin` up to `end`, which are whole strips.
void Cholesky::load_rows(Index index, Index begin, Index end, const Index* place_of,
                         const BlockMatrix& matrix, double shift) {
  const DensePanel dense = panel(index);
  const std::span<const Index> rows = plan_.rows[index];
  std::fill(dense.values + dense.place(3 * begin), dense.values + dense.place(strip_rows * strips_for(end)),
            0.0);
  // They are listed first, without a branch, so that their many misses of the cache overlap.
  struct Wanted {
    const Mat3* block;
    Index rank, column;
  };
  thread_local BareVector<Wanted> scratch;
  const std::span<const Index> nodes =
      std::span(plan_.node_at).subspan(rows[0], std::min(plan_.width(index), end));
  std::size_t most = 1;
  for (const Index node : nodes) most += matrix.pattern()[node].size();
  scratch.resize(std::max(scratch.size(), most));
  Wanted* const wanted = scratch.data();
  Wanted* next = wanted;
  for (Index own = 0; own < Index(nodes.size()); ++own) {
    const Index lowest = rows[std::max(own, begin)], range = rows[end - 1] - lowest;
    for (const Mat3* block = matrix.row(nodes[own]); const Index other : matrix.pattern()[nodes[own]]) {
      const Index rank = plan_.rank_of[other];
      *next = {block++, rank, 3 * own};
      next += int(unsigned(rank - lowest) <= unsigned(range));
    }
  }
  for (const auto [block, rank, column] : std::span(wanted, next)) {
    double* const corner = dense.values + dense.place(3 * place_of[rank], column);
    const Mat3 mirrored = transposed(*block);
    for (int j = 0; j < 3; ++j) {
      for (int k = 0; k < 3; ++k) corner[j * strip_rows + k] = mirrored(k, j);
    }
  }
  for (int j = 3 * begin; j < 3 * Index(nodes.size()); ++j) {
    double& diagonal = dense.values[dense.place(j, j)];
    diagonal = diagonal == 0 ? 1 : diagonal * (1 + shift);
  }
}

// Subtracts the contributions of all earlier panels from such rows.
void Cholesky::update_rows(Index index, Index begin, Index end, const Index* place_of) {
  const std::span<const Index> rows = plan_.rows[index];
  const DensePanel target = panel(index);
  for (const Index update : plan_.updates_of[index]) {
    const auto [source, first, count] = plan_.updates[update];
    const std::span<const Index> ranks = plan_.rows[source];
    const auto reaching = [&](Index row) {
      return Index(std::ranges::lower_bound(ranks, rows[row]) - ranks.begin());
    };
    kernels_.subtract_products(
        {panel(source), ranks.data(), first, count, begin == 0 ? first : reaching(begin),
         end == Index(rows.size()) ? Index(ranks.size()) : reaching(end)},
        place_of, target);
  }
}

bool Cholesky::factor_panel(Index index, const BlockMatrix& matrix, double shift) {
  const std::span<const Index> rows = plan_.rows[index];
  const int strips = strips_for(rows.size()), diagonal_strips = strips_for(plan_.width(index));
  for_strips(plan_.width(index), 0, strips, [&](int first_strip, int end_strip) {
    thread_local std::vector<Index> scratch;
    scratch.resize(std::max(scratch.size(), plan_.rank_of.size()));
    Index* const place_of = scratch.data();  // each rank, among the rows
    const Index begin = strip_nodes * first_strip,
                end = std::min(strip_nodes * end_strip, Index(rows.size()));
    for (Index place = 0; place < end; ++place) place_of[rows[place]] = place;
    load_rows(index, begin, end, place_of, matrix, shift);
    update_rows(index, begin, end, place_of);
  });
  const DensePanel dense = panel(index);
  const auto finish = [&](int begin, int end) {
    if (!kernels_.factor(dense, begin, end)) return false;
    if (rough_values_.empty()) return true;
    for (std::size_t i = dense.place(strip_rows * begin); i < dense.place(strip_rows * end); ++i)
      rough_values_[first_value_[index] + i] = float(dense.values[i]);
    return true;
  };
  if (!finish(0, diagonal_strips)) return false;
  for_strips(plan_.width(index), diagonal_strips, strips, [&](int begin, int end) { finish(begin, end); });
  return true;
}

bool Cholesky::factor(const BlockMatrix& matrix, double shift) {
  if (const std::size_t size = first_value_.back(); values_.capacity() < size) {
    // One that has grown will grow again, and new pages take longer to get than to factor.
    const std::size_t spare = values_.capacity() > 0 ? size / 8 : 0;
    values_ = BareVector<double>();
    demand_memory(double(sizeof(double) * size), "the factor of the Hessian", "use coarser meshes");
    values_.reserve(size + spare);
  }
  values_.resize(first_value_.back());
  if (is_rough_) rough_values_.resize(values_.size());
  return factor_panels(matrix, shift, std::vector<char>(plan_.panel_count(), 1));
}

// A panel depends on its own columns and on the panels below it in the tree.
bool Cholesky::refactor(const BlockMatrix& matrix, double shift, std::span<const Index> nodes) {
  if (shift_ != shift) return factor(matrix, shift);
  std::vector<char> is_due(plan_.panel_count());
  for (const Index node : nodes)
    is_due[std::ranges::upper_bound(plan_.first_column, plan_.rank_of[node]) - plan_.first_column.begin() -
           1] = 1;
  for (Index index = 0; index < plan_.panel_count(); ++index) {
    if (std::ranges::any_of(plan_.children[index], [&](Index child) { return is_due[child] != 0; }))
      is_due[index] = 1;
  }
  return factor_panels(matrix, shift, is_due);
}

bool Cholesky::factor_panels(const BlockMatrix& matrix, double shift, std::span<const char> is_due) {
  std::atomic<bool> positive = true;
  visit_panels(true, [&](Index index) {
    if (positive && is_due[index] != 0 && !factor_panel(index, matrix, shift)) positive = false;
  });
  shift_ = positive ? std::optional(shift) : std::nullopt;
  return positive;
}

// Null if there are none, or if the panel's scale is beyond their range.
const float* Cholesky::rough_values_of(Index index) const {
  const double first = values_[first_value_[index]];
  return !rough_values_.empty() && first > 1e-20 && first < 1e20 ? &rough_values_[first_value_[index]]
                                                                 : nullptr;
}

void Cholesky::solve(Field& vector) {
  // A panel hands what it takes from later rows to its parent, so no two tasks write to one place.
  visit_panels(true, [&](Index index) {
    const std::span<const Index> rows = plan_.rows[index];
    Vec3* const work = work_of(index);
    std::fill(work_.begin() + first_work_[index], work_.begin() + first_work_[index + 1], 0.0);
    for (Index i = 0; i < plan_.width(index); ++i) work[i] = vector[plan_.node_at[rows[i]]];
    for (const Index child : plan_.children[index]) {
      const Vec3* handed = work_of(child) + plan_.width(child);
      for (const Index place : plan_.place_in_parent[child]) work[place] += *handed++;
    }
    const DensePanel dense = panel(index);
    const float* const rough = rough_values_of(index);
    rough != nullptr ? kernels_.rough_forward(dense, rough, &work->x)
                     : kernels_.forward(dense, dense.values, &work->x);
  });
  visit_panels(false, [&](Index index) {
    const std::span<const Index> rows = plan_.rows[index];
    Vec3* const work = work_of(index);
    for (Index i = plan_.width(index); i < Index(rows.size()); ++i) work[i] = vector[plan_.node_at[rows[i]]];
    const DensePanel dense = panel(index);
    const float* const rough = rough_values_of(index);
    rough != nullptr ? kernels_.rough_backward(dense, rough, &work->x)
                     : kernels_.backward(dense, dense.values, &work->x);
    for (Index i = 0; i < plan_.width(index); ++i) vector[plan_.node_at[rows[i]]] = work[i];
  });
}

}  // namespace lissom
