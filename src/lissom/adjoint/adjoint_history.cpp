#include "lissom/adjoint/adjoint_history.hpp"

#include "lissom/math/decompose.hpp"
#include "lissom/math/field_algebra.hpp"

namespace lissom {

void AdjointHistory::push(const Field& adjoint) {
  adjoints_.emplace_front();
  if (adjoints_.size() > order + 1) {
    adjoints_.front().swap(adjoints_.back());
    adjoints_.pop_back();
  }
  adjoints_.front() = adjoint;
  peak_ = std::max(peak_, std::sqrt(dot_product(adjoint, adjoint)));
}

// The weights with which the last followed best from those before it carry a damped vibration on.
void AdjointHistory::predict(Field& guess) const {
  if (adjoints_.size() < 2) return;
  const std::size_t count = adjoints_.size() - 1;
  std::vector<double> products(count * count), weights(count);
  for (std::size_t i = 0; i < count; ++i) {
    weights[i] = dot_product(adjoints_[0], adjoints_[i + 1]);
    for (std::size_t j = 0; j <= i; ++j)
      products[i * count + j] = products[j * count + i] = dot_product(adjoints_[i + 1], adjoints_[j + 1]);
    products[i * count + i] *= 1 + 1e-9;
  }
  solve_small(products, weights);
  if (!std::ranges::all_of(weights, [](double weight) { return std::abs(weight) < 4; })) return;
  std::ranges::fill(guess, Vec3());
  for (std::size_t i = 0; i < count; ++i) add_scaled(weights[i], adjoints_[i], guess);
}

double AdjointHistory::scale_of(const Field& adjoint) const {
  const Vec3 squares = parallel_total(adjoint.size(), [&](std::size_t i) {
    return Vec3{squared_norm(adjoint[i]), adjoints_.empty() ? 0 : squared_norm(adjoint[i] - adjoints_[0][i]),
                0};
  });
  return std::sqrt(adjoints_.empty() ? squares.x : std::clamp(squares.y, 1e-4 * squares.x, squares.x));
}

}  // namespace lissom
