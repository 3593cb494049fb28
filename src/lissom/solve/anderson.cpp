#include "lissom/solve/anderson.hpp"

#include "lissom/math/decompose.hpp"
#include "lissom/math/threads.hpp"

namespace lissom {
namespace {

template <int Count>
struct Products {
  std::array<double, Count> with_change{}, with_move{};

  void operator+=(const Products& other) {
    for (int i = 0; i < Count; ++i)
      with_change[i] += other.with_change[i], with_move[i] += other.with_move[i];
  }
};

// Sixteen running sums, so that the compiler may use vectors without reordering an addition.
double dot_product(const float* a, const float* b, std::size_t count) {
  std::array<float, 16> sums{};
  std::size_t i = 0;
  for (; i + sums.size() <= count; i += sums.size()) {
    for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += a[i + k] * b[i + k];
  }
  for (; i < count; ++i) sums[0] += a[i] * b[i];
  double total = 0;
  for (const float sum : sums) total += sum;
  return total;
}

}  // namespace

bool Anderson::mix(const Field& from, const Field& to, Field& proposal) {
  const std::size_t count = from.size();
  proposal.resize(count);
  if (known_++ == 0) {
    last_move_.resize(count);
    last_result_.resize(count);
    const double square = parallel_total(count, [&](std::size_t i) {
      proposal[i] = last_result_[i] = to[i];
      return squared_norm(last_move_[i] = to[i] - from[i]);
    });
    unit_ = square > 0 ? std::sqrt(square) : 1;
    return false;
  }

  const int newest = (known_ - 2) % window, used = std::min(known_ - 1, window);
  move_changes_[newest].resize(3 * count);
  result_changes_[newest].resize(3 * count);
  const auto sums = parallel_sum<Products<window>>(count, [&](std::size_t begin, std::size_t end) {
    const std::size_t length = 3 * (end - begin);
    const double *const before = &from[begin].x, *const after = &to[begin].x, per_unit = 1 / unit_;
    double *const last_move = &last_move_[begin].x, *const last_result = &last_result_[begin].x;
    float *const move_change = &move_changes_[newest][3 * begin], *const result_change =
                                                                      &result_changes_[newest][3 * begin];
    std::array<float, 3 * sum_chunk> move;
    for (std::size_t i = 0; i < length; ++i) {
      move[i] = float(per_unit * (after[i] - before[i]));
      move_change[i] = float(per_unit * (after[i] - before[i] - last_move[i]));
      last_move[i] = after[i] - before[i];
    }
    for (std::size_t i = 0; i < length; ++i) {
      result_change[i] = float(per_unit * (after[i] - last_result[i]));
      last_result[i] = after[i];
    }
    Products<window> products;
    for (int k = 0; k < used; ++k) {
      products.with_change[k] = dot_product(&move_changes_[k][3 * begin], move_change, length);
      products.with_move[k] = dot_product(&move_changes_[k][3 * begin], move.data(), length);
    }
    return products;
  });

  // Least squares by the normal equations, damped at the precision of the products.
  for (int k = 0; k < used; ++k) products_[k][newest] = products_[newest][k] = sums.with_change[k];
  std::array<double, std::size_t{window} * window> matrix{};
  for (int i = 0; i < used; ++i) {
    for (int k = 0; k < used; ++k) matrix[i * used + k] = products_[i][k] * (i == k ? 1 + 1e-6 : 1);
  }
  std::array<double, window> weights = sums.with_move;
  solve_small(matrix, std::span(weights).first(used));

  parallel_for((count + sum_chunk - 1) / sum_chunk, light_grain / sum_chunk, [&](std::size_t chunk) {
    const std::size_t begin = chunk * sum_chunk, length = 3 * std::min(sum_chunk, count - begin);
    std::array<float, 3 * sum_chunk> correction{};
    for (int k = 0; k < used; ++k) {
      const float *const change = &result_changes_[k][3 * begin], weight = float(weights[k]);
      for (std::size_t i = 0; i < length; ++i) correction[i] += weight * change[i];
    }
    const double *const after = &to[begin].x, unit = unit_;
    double* const mixed = &proposal[begin].x;
    for (std::size_t i = 0; i < length; ++i) mixed[i] = after[i] - unit * correction[i];
  });
  return true;
}

}  // namespace lissom
