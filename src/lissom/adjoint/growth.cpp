#include "lissom/adjoint/growth.hpp"

#include "lissom/adjoint/read_out_weights.hpp"

namespace lissom {

double Growth::size_of(Field derivatives) const {
  if (derivatives.empty()) return 0;
  dofs_.gather_embedded(derivatives);
  return std::sqrt(parallel_total(derivatives.size(), [&](std::size_t i) {
    return model_.mass[i] > 0 ? squared_norm(derivatives[i]) / model_.mass[i] : 0;
  }));
}

void Growth::observe(const Seed& seed, double dt, const Field& by_velocity) {
  is_bounded_ = is_bounded_ && std::ranges::all_of(seed.reactions, is_zero) &&
                std::ranges::all_of(seed.outputs, [](double weight) { return weight == 0; });
  if (!is_bounded_) return;
  by_position_ += size_of(seed.position);
  by_velocity_ += size_of(seed.velocity) + dt * by_position_;
  if (by_velocity_ > 0) factor_ = std::max(factor_, size_of(by_velocity) / by_velocity_);
}

}  // namespace lissom
