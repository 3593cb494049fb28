// The part of `BarrierContact` that keeps the penalties of the laws other than the barrier.
#include <utility>

#include "lissom/contact/barrier_contact.hpp"

namespace lissom {

// A hard mesh's faces take turns under one name, so its pairs have no gap of their own at the start.
bool BarrierContact::has_start_gap(const Pair& pair) const {
  const auto [first, second] = objects_of(surface_, pair);
  return !samples_ && !surface_.objects[first].is_hard && !surface_.objects[second].is_hard;
}

void BarrierContact::shift_forces() {
  loose_forces_.clear();
  for (std::size_t index = 0; index < penalties_.size(); ++index) {
    const FrozenPenalty& penalty = penalties_[index];
    for (int i = 0; i < 4 && penalty.force > 0; ++i) {
      if (penalty.shift()[i] == 0) continue;
      loose_forces_.emplace_back(surface_.vertex_of[lagged_[index].pair.points[i]],
                                 penalty.shift()[i] * penalty.force * constraints_[index].normal);
    }
  }
}

double BarrierContact::add_signed_shifts(const Field& position, Field& gradient, double sign) const {
  double energy = 0;
  if (has_barrier()) return energy;
  for (const auto& [vertex, force] : loose_forces_) {
    gradient[vertex] -= sign * force;
    energy -= sign * dot(force, position[vertex] - lagged_points_[point_of_[vertex]]);
  }
  return energy;
}

// A penalty changes its pair's law, so all of the energy is taken out under the old laws and put back under
// the new. Both times the active pairs are the same, and are not sought again.
double BarrierContact::update_penalties(const Field& position, Field& gradient) {
  Field before(gradient.size());
  double change = add_signed_shifts(position, gradient, -1) - evaluate(position, before);
  for (std::size_t i = 0; i < before.size(); ++i) gradient[i] -= before[i];
  std::vector<FrozenPenalty> penalties;
  std::size_t first = 0;
  for (const ActivePair& active : active_pairs_) {
    const auto last = lagged_place_of(active, first);
    penalties.push_back(last ? penalties_[*last] : penalty_at(active));
    if (last) penalties.back().approach(penalty_at(active));
  }
  penalties_ = std::move(penalties);
  lagged_points_ = points_;
  freeze_active_pairs();
  for (std::size_t i = 0; i < penalties_.size(); ++i)
    penalties_[i].last_force =
        std::exchange(penalties_[i].force, -constraints_[i].pressing(constraints_[i].gap).slope);
  shift_forces();
  change += evaluate(position, gradient);
  return change + add_shifts(position, gradient);
}

}  // namespace lissom
