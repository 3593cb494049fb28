#include "lissom/adjoint/dual_history.hpp"

#include "lissom/math/decompose.hpp"
#include "lissom/math/field_algebra.hpp"

namespace lissom {

void DualHistory::push(const Field& dual) {
  duals_.emplace_front();
  if (duals_.size() > order + 1) {
    duals_.front().swap(duals_.back());
    duals_.pop_back();
  }
  duals_.front() = dual;
}

// The weights with which the last followed best from those before it carry a damped vibration on.
void DualHistory::predict(Field& guess) const {
  if (duals_.size() < 2) return;
  const std::size_t count = duals_.size() - 1;
  std::vector<double> products(count * count), weights(count);
  for (std::size_t i = 0; i < count; ++i) {
    weights[i] = dot_product(duals_[0], duals_[i + 1]);
    for (std::size_t j = 0; j <= i; ++j)
      products[i * count + j] = products[j * count + i] = dot_product(duals_[i + 1], duals_[j + 1]);
    products[i * count + i] *= 1 + 1e-9;
  }
  solve_small(products, weights);
  if (!std::ranges::all_of(weights, [](double weight) { return std::abs(weight) < 4; })) return;
  std::ranges::fill(guess, Vec3());
  for (std::size_t i = 0; i < count; ++i) add_scaled(weights[i], duals_[i], guess);
}

double DualHistory::scale_of(const Field& dual) const {
  const Vec3 squares = parallel_total(dual.size(), [&](std::size_t i) {
    return Vec3{squared_norm(dual[i]), duals_.empty() ? 0 : squared_norm(dual[i] - duals_[0][i]), 0};
  });
  return std::sqrt(duals_.empty() ? squares.x : std::clamp(squares.y, 1e-4 * squares.x, squares.x));
}

}  // namespace lissom
