#include "lissom/math/gmres.hpp"

#include <tuple>

namespace lissom {

// Arnoldi's basis is kept unnormalised, and Givens's rotations keep the small problem triangular.
Gmres::Result Gmres::improve(const std::function<void(const Field&, Field&)>& product, const Field& residual,
                             double wanted, int most, Field& solution) {
  basis_.resize(most + 1);
  basis_[0] = residual;
  std::vector<double> norms{std::sqrt(dot_product(residual, residual))}, right = norms;
  std::vector<std::vector<double>> columns;
  std::vector<std::pair<double, double>> turns;
  int count = 0;
  for (; count < most && std::abs(right.back()) > wanted && norms.back() > 0; ++count) {
    Field& next = basis_[count + 1];
    product(basis_[count], next);
    std::vector<double> column;
    for (int i = 0; i <= count; ++i) {
      const double along = dot_product(next, basis_[i]) / norms[i];
      add_scaled(-along / norms[i], basis_[i], next);
      column.push_back(along / norms[count]);
    }
    norms.push_back(std::sqrt(dot_product(next, next)));
    for (int i = 0; i < count; ++i) {
      const auto [cosine, sine] = turns[i];
      std::tie(column[i], column[i + 1]) =
          std::pair(cosine * column[i] + sine * column[i + 1], cosine * column[i + 1] - sine * column[i]);
    }
    const double below = norms.back() / norms[count], length = std::hypot(column[count], below);
    if (!(length > 0)) return {count + 1, std::abs(right[0])};
    turns.emplace_back(column[count] / length, below / length);
    column[count] = length;
    columns.push_back(std::move(column));
    right.push_back(-turns[count].second * right[count]);
    right[count] *= turns[count].first;
  }
  for (int i = count - 1; i >= 0; --i) {
    const double weight = right[i] / columns[i][i];
    for (int k = 0; k < i; ++k) right[k] -= weight * columns[i][k];
    add_scaled(weight / norms[i], basis_[i], solution);
  }
  return {count, std::abs(right.back())};
}

}  // namespace lissom
