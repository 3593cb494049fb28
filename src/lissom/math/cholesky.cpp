#include "lissom/math/cholesky.hpp"

#include <atomic>
#include <cstring>

#include "lissom/base/memory.hpp"

namespace lissom {
namespace {

constexpr std::size_t row_grain = 64;

int stride_for(std::size_t nodes) {
  return int(3 * nodes + DensePanel::alignment - 1) / DensePanel::alignment * DensePanel::alignment;
}

}  // namespace

Cholesky::Cholesky(const Lists& pattern, InstructionSet set, Ordering ordering)
    : Cholesky(pattern, order_of(pattern, ordering), set) {}

Cholesky::Cholesky(const Lists& pattern, std::vector<Index> order, InstructionSet set)
    : plan_(plan_elimination(pattern, std::move(order))),
      kernels_(with_instruction_set(set, [](auto chosen) { return dense_kernels<chosen()>(); })) {
  for (Index index = 0; index < plan_.panel_count(); ++index) {
    const std::size_t stride = stride_for(plan_.rows[index].size()), columns = 3 * plan_.width(index);
    first_value_.push_back(first_value_.back() + stride * columns + DensePanel::overread);
    first_work_.push_back(first_work_.back() + stride);
    multiplications_ += 0.5 * double(columns) * double(stride) * double(stride);
  }
  work_.resize(first_work_.back());
}

DensePanel Cholesky::panel(Index index) {
  const std::size_t nodes = plan_.rows[index].size();
  return {values_.data() + first_value_[index], int(3 * nodes), 3 * plan_.width(index), stride_for(nodes)};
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

void Cholesky::load_panel(Index index, const BlockMatrix& matrix, double shift) {
  const DensePanel dense = panel(index);
  const std::span<const Index> rows = plan_.rows[index];
  std::fill_n(dense.values, first_value_[index + 1] - first_value_[index], 0.0);
  thread_local std::vector<Index> place_of;  // each rank, among the rows
  place_of.resize(std::max(place_of.size(), plan_.rank_of.size()));
  Index* const places = place_of.data();
  for (Index place = 0; place < Index(rows.size()); ++place) places[rows[place]] = place;
  for (Index own = 0; own < plan_.width(index); ++own) {
    const Index node = plan_.node_at[rows[own]];
    const Mat3* block = matrix.row(node);
    double* const columns = dense.values + std::size_t(3 * own) * dense.stride;
    for (const Index other : matrix.pattern()[node]) {
      const Index rank = plan_.rank_of[other];
      if (rank >= rows[own]) {
        double* const corner = columns + std::size_t{3} * places[rank];
        const Mat3 mirrored = transposed(*block);
        std::memcpy(corner, &mirrored.x, sizeof(Vec3));
        std::memcpy(corner + dense.stride, &mirrored.y, sizeof(Vec3));
        std::memcpy(corner + std::size_t{2} * dense.stride, &mirrored.z, sizeof(Vec3));
      }
      ++block;
    }
    for (int j = 0; j < 3; ++j) {
      double& diagonal = columns[j * dense.stride + 3 * own + j];
      diagonal = diagonal == 0 ? 1 : diagonal * (1 + shift);
    }
  }
}

// Subtracts the contributions of all earlier panels from some of this panel's rows.
void Cholesky::update_panel(Index index, Index row_begin, Index row_end) {
  const std::span<const Index> rows = plan_.rows[index];
  if (plan_.updates[index].empty()) return;
  thread_local std::vector<int> place_of, places;  // of each rank among the rows, and of a source's rows
  place_of.resize(std::max(place_of.size(), plan_.rank_of.size()));
  places.resize(std::max(places.size(), 3 * plan_.rank_of.size()));
  int *const at_rank = place_of.data(), *const place = places.data();
  for (Index at = 0; at < Index(rows.size()); ++at) at_rank[rows[at]] = at;
  for (const Elimination::Update& update : plan_.updates[index]) {
    const std::span<const Index> source_rows = plan_.rows[update.panel];
    Index begin = update.first, end = update.first;
    for (Index i = update.first; i < Index(source_rows.size()); ++i) {
      const int at = at_rank[source_rows[i]];
      for (int axis = 0; axis < 3; ++axis) place[3 * i + axis] = 3 * at + axis;
      begin += Index(at < row_begin);
      end += Index(at < row_end);
    }
    kernels_.subtract_products(panel(update.panel), 3 * update.first, 3 * update.count, 3 * begin, 3 * end,
                               place, panel(index));
  }
}

bool Cholesky::factor(const BlockMatrix& matrix, double shift) {
  if (values_.empty())
    demand_memory(double(sizeof(double) * first_value_.back()), "the factor of the Hessian",
                  "use coarser meshes");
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
    if (!positive || is_due[index] == 0) return;
    load_panel(index, matrix, shift);
    if (const std::size_t rows = plan_.rows[index].size(); rows < 2 * row_grain) {
      update_panel(index, 0, Index(rows));
    } else {
      parallel_ranges(rows, row_grain, [&](std::size_t begin, std::size_t end) {
        update_panel(index, Index(begin), Index(end));
      });
    }
    if (!kernels_.factor(panel(index))) positive = false;
    for (std::size_t i = first_value_[index]; !rough_values_.empty() && i < first_value_[index + 1]; ++i)
      rough_values_[i] = float(values_[i]);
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
