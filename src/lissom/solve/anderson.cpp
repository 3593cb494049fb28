#include "lissom/solve/anderson.hpp"

#include "lissom/math/threads.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom {
namespace {

template <int Count>
struct Sums {
  std::array<double, Count> values{};

  void operator+=(const Sums& other) {
    for (int i = 0; i < Count; ++i) values[i] += other.values[i];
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

void Anderson::begin(const Field& from, const Field& gradient, const Field& to) {
  last_start_.resize(from.size());
  last_result_.resize(from.size());
  const Vec3 squares = parallel_total(from.size(), [&](std::size_t i) {
    last_start_[i] = from[i];
    last_result_[i] = to[i];
    return Vec3{squared_norm(to[i] - from[i]), squared_norm(gradient[i]), 0};
  });
  length_ = squares.x > 0 ? std::sqrt(squares.x) : 1;
  force_ = squares.y > 0 ? std::sqrt(squares.y) : 1;
  last_gradient_.resize(3 * from.size());
  parallel_ranges(last_gradient_.size(), 3 * light_grain, [&](std::size_t begin, std::size_t end) {
    const double *const now = &gradient[0].x, per_force = 1 / force_;
    for (std::size_t i = begin; i < end; ++i) last_gradient_[i] = float(per_force * now[i]);
  });
}

void Anderson::record(const Field& from, const Field& gradient, const Field& to) {
  const int used = std::min(known_, window);
  for (auto* changes : {&steps_, &result_changes_}) {
    std::rotate(changes->begin(), changes->begin() + used - 1, changes->begin() + used);
    changes->front().resize(3 * from.size());
  }
  const auto sums = parallel_sum<Sums<window + 1>>(from.size(), [&](std::size_t begin, std::size_t end) {
    const std::size_t length = 3 * (end - begin);
    const auto take_change = [&](const Field& now, Field& last, Change& changes) {
      const double *const value = &now[begin].x, per_length = 1 / length_;
      double* const old = &last[begin].x;
      float* const change = &changes[3 * begin];
      for (std::size_t i = 0; i < length; ++i) {
        change[i] = float(per_length * (value[i] - old[i]));
        old[i] = value[i];
      }
    };
    take_change(from, last_start_, steps_[0]);
    take_change(to, last_result_, result_changes_[0]);
    Sums<window + 1> products;
    float* const force = &last_gradient_[3 * begin];
    products.values[window] = dot_product(&steps_[0][3 * begin], force, length);
    const double *const now = &gradient[begin].x, per_force = 1 / force_;
    for (std::size_t i = 0; i < length; ++i) force[i] = float(per_force * now[i]);
    for (int k = 0; k < used; ++k) products.values[k] = dot_product(&steps_[k][3 * begin], force, length);
    return products;
  });
  for (int i = used - 1; i > 0; --i) {
    for (int j = used - 1; j >= i; --j) curvatures_[i][j] = curvatures_[i - 1][j - 1];
  }
  for (int j = used - 1; j >= 0; --j) {
    curvatures_[0][j] = sums.values[j] - (j > 0 ? slopes_[j - 1] : sums.values[window]);
    slopes_[j] = sums.values[j];
  }
}

// By Cholesky's method, from the newest step back to the first one that adds no positive curvature of its
// own. Returns how many steps that leaves.
int Anderson::find_weights(Weights& weights) const {
  std::array<Weights, window> factor{};
  int count = 0;
  for (; count < std::min(known_, window); ++count) {
    Weights& row = factor[count];
    double pivot = curvatures_[count][count], rest = slopes_[count];
    for (int i = 0; i < count; ++i) {
      row[i] = curvatures_[i][count];
      for (int k = 0; k < i; ++k) row[i] -= row[k] * factor[i][k];
      row[i] /= factor[i][i];
      pivot -= row[i] * row[i];
      rest -= row[i] * weights[i];
    }
    if (!(pivot > tuning::mixed_curvature * std::abs(curvatures_[count][count]))) break;
    row[count] = std::sqrt(pivot);
    weights[count] = rest / row[count];
  }
  for (int i = count - 1; i >= 0; --i) {
    for (int k = i + 1; k < count; ++k) weights[i] -= factor[k][i] * weights[k];
    weights[i] /= factor[i][i];
  }
  return count;
}

bool Anderson::mix(const Field& from, const Field& gradient, const Field& to, Field& proposal) {
  known_ == 0 ? begin(from, gradient, to) : record(from, gradient, to);
  Weights weights{};
  const int used = find_weights(weights);
  ++known_;
  const std::size_t count = from.size();
  proposal.resize(count);
  parallel_for((count + sum_chunk - 1) / sum_chunk, light_grain / sum_chunk, [&](std::size_t chunk) {
    const std::size_t begin = chunk * sum_chunk, length = 3 * std::min(sum_chunk, count - begin);
    std::array<float, 3 * sum_chunk> correction{};
    for (int k = 0; k < used; ++k) {
      const float *const change = &result_changes_[k][3 * begin], weight = float(weights[k]);
      for (std::size_t i = 0; i < length; ++i) correction[i] += weight * change[i];
    }
    const double *const after = &to[begin].x, unit = length_;
    double* const mixed = &proposal[begin].x;
    for (std::size_t i = 0; i < length; ++i) mixed[i] = after[i] - unit * correction[i];
  });
  return used > 0;
}

}  // namespace lissom
