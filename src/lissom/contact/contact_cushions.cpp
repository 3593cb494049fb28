// The part of `Contact` that keeps the cushions of the laws other than the barrier.
#include <utility>

#include "lissom/contact/contact.hpp"

namespace lissom {

// A hard mesh's faces take turns under one name, so its pairs have no gap of their own at the start.
bool Contact::closes_linearly(const Pair& pair) const {
  const auto [first, second] = objects_of(surface_, pair);
  return samples_ || surface_.objects[first].is_hard || surface_.objects[second].is_hard;
}

FrozenCushion Contact::cushion_at(const Touch& touch) const {
  const auto& [pair, apart] = touch;
  const double start_gap = closes_linearly(pair) ? apart.gap - dot(apart.normal, slide_of(touch))
                                                 : separation(surface_, pair, start_).gap;
  return {surface_, touch, points_, scales_.range_of(pair, apart.rest_gap), start_gap};
}

Barrier Contact::law_of(const Touch& touch, const FrozenCushion& cushion) const {
  return cushion.applied_to(scales_.barrier_of(touch.pair, touch.separation.rest_gap),
                            surface_.model.contact.damping);
}

Link Contact::cushioned_link(const Touch& touch, const FrozenCushion& cushion) const {
  Link link = link_of(touch.pair, touch.separation, points_);
  link.barrier = law_of(touch, cushion);
  return link;
}

void Contact::shift_forces() {
  loose_forces_.clear();
  for (std::size_t index = 0; index < cushions_.size(); ++index) {
    const FrozenCushion& cushion = cushions_[index];
    for (int i = 0; i < 4 && cushion.force > 0; ++i) {
      if (cushion.shift()[i] == 0) continue;
      loose_forces_.emplace_back(surface_.vertex_of[followed_[index].pair.points[i]],
                                 cushion.shift()[i] * cushion.force * links_[index].normal);
    }
  }
}

std::array<double, 4> Contact::pressing_weights(std::size_t touch) const {
  std::array<double, 4> weights = followed_[touch].separation.weights;
  for (int i = 0; i < 4 && !has_barrier(); ++i) weights[i] += cushions_[touch].shift()[i];
  return weights;
}

double Contact::add_shifts(const Field& position, Field& gradient, double sign) const {
  double energy = 0;
  if (has_barrier()) return energy;
  for (const auto& [vertex, force] : loose_forces_) {
    gradient[vertex] -= sign * force;
    energy -= sign * dot(force, position[vertex] - followed_points_[point_of_[vertex]]);
  }
  return energy;
}

// A cushion changes its pair's law, so all of the energy is taken out under the old laws and put back under
// the new. Both times the touches are the same, and are not sought again.
double Contact::follow_cushions(const Field& position, Field& gradient) {
  Field before(gradient.size());
  double change = add_shifts(position, gradient, -1) - evaluate(position, before);
  for (std::size_t i = 0; i < before.size(); ++i) gradient[i] -= before[i];
  std::vector<FrozenCushion> cushions;
  std::size_t first = 0;
  for (const Touch& touch : touches_) {
    const auto last = followed_as(touch, first);
    cushions.push_back(last ? cushions_[*last] : cushion_at(touch));
    if (last) cushions.back().follow(cushion_at(touch));
  }
  cushions_ = std::move(cushions);
  followed_points_ = points_;
  link_touches();
  for (std::size_t i = 0; i < cushions_.size(); ++i)
    cushions_[i].last_force = std::exchange(cushions_[i].force, -links_[i].pressing(links_[i].gap).slope);
  shift_forces();
  change += evaluate(position, gradient);
  return change + add_shifts(position, gradient);
}

}  // namespace lissom
