#include "lissom/device/tets.hpp"

namespace lissom::device {

TetsView Tets::view() const {
  return {elements_, points_, nodes_, materials_, shapes_, mass_excess_, first_incidence_, incidences_};
}

StageView Tets::stage() const {
  return {position_, start_, target_, ratios_, gravity_, inverse_dt_, per_mass_};
}

void Tets::begin_step(const Stage& stage) {
  gravity_ = stage.loading.gravity;
  inverse_dt_ = stage.inverse_dt;
  per_mass_ = stage.inertia.per_mass;
  if (is_damped_) start_.assign(stage.start.position);
  if (is_quadratic_) target_.assign(stage.inertia.target);
}

void Tets::move_to(const Field& position) {
  position_.assign(position);
  for_each(ratios_.size(), FindRatios{view(), position_, ratios_});
}

void Tets::evaluate(const Field& position, Field& gradient, EnergySums& sums) {
  move_to(position);
  std::vector<std::size_t> slots;
  for_laws([&](auto law, std::size_t row, std::size_t first, std::size_t count) {
    sums_.sum(slots.emplace_back(row), count, FindStresses<decltype(law)>{view(), stage(), first, by_edges_});
  });
  for_each_sum(position.size(), GatherGradient{view(), stage(), by_edges_, gradient_, energies_});
  if (is_quadratic_) sums_.sum(slots.emplace_back(law_count), position.size(), VertexEnergy{energies_});
  gradient_.lend([&](const Vec3* own) {
    parallel_for(gradient.size(), light_grain, [&](std::size_t i) { gradient[i] += own[i]; });
  });
  const std::vector<EnergySums>& found = sums_.read();
  for (const std::size_t slot : slots) sums += found[slot];
}

}  // namespace lissom::device
