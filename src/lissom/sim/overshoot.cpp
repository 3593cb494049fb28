#include "lissom/sim/overshoot.hpp"

#include <map>

namespace lissom {

double friction_overshoot(const Contact& contact, const State& start, const State& end) {
  const ContactSurface& surface = contact.surface();
  const double length = end.time - start.time;
  const std::array states{&start, &end};
  std::array<std::vector<Twist>, 2> twists;
  for (int at = 0; at < 2; ++at) {
    for (const Collider& collider : surface.model.contact.colliders) {
      // A formula need not be defined before the start.
      const double time = std::max(states[at]->time, 1e-3 * length);
      twists[at].push_back(collider.motion ? collider.motion->twist_at(time, length) : Twist());
    }
  }
  std::map<std::pair<Index, Index>, Vec3> forces;
  for (std::size_t active = 0; active < contact.active_pairs().size(); ++active) {
    const Constraint& constraint = contact.constraints()[active];
    if (constraint.friction.limit == 0 || constraint.slip == Vec3()) continue;
    const std::array objects = objects_of(surface, contact.active_pairs()[active].pair);
    const auto speed_of_slip = [&](int at) {
      Vec3 velocity = constraint.change_by(states[at]->velocity);
      for (const Index object : objects) {
        const Index collider = surface.objects[object].collider;
        for (int i = 0; collider >= 0 && i < constraint.count; ++i)
          velocity -=
              constraint.weights[i] * twists[at][collider].at(states[at]->position[constraint.vertices[i]]);
      }
      return dot(normalized(constraint.slip), velocity);
    };
    const double last = speed_of_slip(1), first = last < 0 ? speed_of_slip(0) : 0;
    // One that only swings within its give has not slid.
    if (first * length < 2 * constraint.friction.stick_distance) continue;
    const double sign = objects[0] <= objects[1] ? 1 : -1;
    forces[std::minmax(objects[0], objects[1])] += sign * last / (last - first) * constraint.pull();
  }
  double most = 0;
  for (const auto& [objects, force] : forces) most = std::max(most, norm(force));
  return most;
}

}  // namespace lissom
