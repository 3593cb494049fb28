#include "lissom/solve/woodbury.hpp"

#include "lissom/math/decompose.hpp"
#include "lissom/math/field_algebra.hpp"

namespace lissom {

void Woodbury::reset(std::vector<const RankOne*> parts, const std::function<void(Field, Field&)>& restrict) {
  parts_ = std::move(parts);
  columns_.resize(parts_.size());
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    restrict(parts_[i]->direction, columns_[i]);
    for (Vec3& entry : columns_[i]) entry = std::sqrt(parts_[i]->stiffness) * entry;
  }
  factorings_ = -1;
}

bool Woodbury::solve(ConstrainedFactor& factor, Field& vector) {
  if (!factor.solve(vector)) return false;
  const std::size_t rank = parts_.size();
  if (rank == 0) return true;
  if (factorings_ != factor.factorings()) {
    responses_ = columns_;
    capacitance_.resize(rank * rank);
    for (std::size_t i = 0; i < rank; ++i) {
      if (!factor.solve(responses_[i])) return false;
      for (std::size_t j = 0; j <= i; ++j)
        capacitance_[i * rank + j] = capacitance_[j * rank + i] = dot_product(columns_[j], responses_[i]);
      parts_[i]->compliance = capacitance_[i * rank + i] / parts_[i]->stiffness;
      capacitance_[i * rank + i] += 1;
    }
    factorings_ = factor.factorings();
  }
  std::vector<double> weights(rank);
  for (std::size_t i = 0; i < rank; ++i) weights[i] = dot_product(columns_[i], vector);
  solve_small(capacitance_, weights);
  for (std::size_t i = 0; i < rank; ++i) add_scaled(-weights[i], responses_[i], vector);
  return true;
}

void Woodbury::add_product(const Field& vector, Field& product) const {
  for (const Field& column : columns_) add_scaled(dot_product(column, vector), column, product);
}

}  // namespace lissom
