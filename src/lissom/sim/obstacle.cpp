#include "lissom/sim/obstacle.hpp"

#include <fmt/format.h>

#include "lissom/sim/rigid_read_outs.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom {

Lag lag_of(const Model& model, const Contact& contact, const Loading& loading, const Field& position) {
  const Contact::Lag of_colliders = contact.collider_lag();
  Lag lag{.distance = of_colliders.distance, .collider = of_colliders.collider};
  for (std::size_t i = 0; i < model.fixtures.size(); ++i) {
    if (!loading.fixtures[i].holds) continue;
    const Fixture& fixture = model.fixtures[i];
    const Placement place(fixture, loading.fixtures[i]);
    for (const Index vertex : fixture.held()) {
      const Vec3 miss = place(model.rest[vertex]) - position[vertex];
      for (int axis = 0; axis < 3; ++axis) {
        if (fixture.components[axis] && std::abs(miss[axis]) > lag.distance)
          lag = {std::abs(miss[axis]), i, vertex};
      }
    }
  }
  return lag;
}

Lag driver_of(const Contact& contact, const Pair& pair, const Loading& loading) {
  const ContactSurface& surface = contact.surface();
  const Model& model = surface.model;
  Lag lag;
  for (const Index index : objects_of(surface, pair)) {
    const ContactSurface::Object& object = surface.objects[index];
    if (object.pose_points >= 0) return {.collider = object.collider};
    for (std::size_t i = 0; i < model.fixtures.size() && object.body >= 0; ++i) {
      if (model.fixtures[i].is_mount) continue;
      const Index vertex = model.fixtures[i].held()[0];
      if (!loading.fixtures[i].holds || model.body_index_of(vertex) != object.body) continue;
      if (lag.vertex < 0 || loading.fixtures[i].travel != Vec3()) lag = {.fixture = i, .vertex = vertex};
    }
  }
  return lag;
}

// A collider cannot crush anything on its own.
bool meets_only_free_parts(Potential& potential, Index collider) {
  const Contact& contact = *contact_of(potential.filter());
  const auto is_free = [&](const Pair& pair) {
    return std::ranges::all_of(objects_of(contact.surface(), pair), [&](Index index) {
      const ContactSurface::Object& object = contact.surface().objects[index];
      return object.body < 0 ? object.collider == collider
                             : potential.free_axes()[object.group] == Vec3{1, 1, 1};
    });
  };
  return collider >= 0 && potential.inverse_dt() > 0 &&
         !contact.surface().model.contact.colliders[collider].is_container &&
         std::ranges::all_of(contact.active_pairs(), is_free, &ActivePair::pair) &&
         std::ranges::all_of(contact.last_impacts(), is_free, &Impact::pair);
}

// The exact law bears any force, so a rigid body that is in the way gives before a gap shuts.
std::optional<Contact::Overlap> crushed_rigid(const Contact& contact, const Field& position) {
  const ContactSurface& surface = contact.surface();
  std::vector<bool> is_known(surface.model.rigids.size());
  for (std::size_t i = 0; i < contact.active_pairs().size() && surface.model.contact.is_exact(); ++i) {
    const auto& [pair, apart] = contact.active_pairs()[i];
    if (apart.gap > tuning::tight_gap * contact.scales().range_of(pair)) continue;
    for (const Index point : pair.points) {
      const Index rigid = surface.rigid_of[point];
      if (rigid < 0 || is_known[rigid]) continue;
      is_known[rigid] = true;
      if (is_strained(surface.model, surface.model.rigids[rigid], position))
        return Contact::Overlap{pair, true};
    }
  }
  return {};
}

std::string name_of(const ContactSurface& surface, Index index) {
  const ContactSurface::Object& object = surface.objects[index];
  if (object.body >= 0) return fmt::format("body '{}'", surface.model.bodies[object.body].name);
  return fmt::format("collider '{}'", surface.model.contact.colliders[object.collider].name);
}

Obstacle obstacle_at(const Contact& contact, const Pair& pair, const Lag& lag, const Field& position) {
  const ContactSurface& surface = contact.surface();
  Field points;
  surface.gather(position, points);
  const Separation apart = separation(surface, pair, points);
  const auto [first, second] = objects_of(surface, pair);
  // Surfaces may overlap, so the place is on what is in the way.
  const ContactSurface::Object& own = surface.objects[first];
  const bool first_drives = lag.collider >= 0
                                ? own.collider == lag.collider
                                : lag.vertex >= 0 && own.body == surface.model.body_index_of(lag.vertex);
  const double side = first_drives && pair.count() > 1 ? -1 : 1;
  Vec3 place = -side * surface.objects[side > 0 ? first : second].radius * apart.normal;
  for (int i = 0; i < 4; ++i) place += std::max(side * apart.weights[i], 0.0) * points[pair.points[i]];
  if (first_drives && pair.count() == 1) place -= apart.gap * apart.normal;
  // A collider in the pair is the driver, or else only in the way.
  for (const auto& [one, other] : {std::pair(first, second), std::pair(second, first)}) {
    if (lag.collider >= 0 && surface.objects[one].collider == lag.collider)
      return {surface.model.contact.colliders[lag.collider].name, "", name_of(surface, other), place, true};
  }
  return {lag.collider >= 0 ? surface.model.contact.colliders[lag.collider].name
          : lag.vertex >= 0 ? surface.model.fixtures[lag.fixture].name
                            : "",
          name_of(surface, first), name_of(surface, second), place, lag.collider >= 0};
}

std::string Obstacle::message(double time) const {
  if (fixture.empty()) {
    return fmt::format(
        "in the step to t = {:g}, {} cannot be kept from passing through {} at ({:.4g}, {:.4g}, {:.4g}); "
        "leave it more room, or lower solver.dt",
        time, first, first == second ? "itself" : second, place.x, place.y, place.z);
  }
  return fmt::format(
      "in the step to t = {:g}, {} '{}' would {} through {} at ({:.4g}, {:.4g}, {:.4g}); shorten "
      "its motion, or move what is in the way",
      time, is_collider ? "collider" : "fixture", fixture, first.empty() ? "pass" : "drive " + first,
      first == second ? "itself" : second, place.x, place.y, place.z);
}

}  // namespace lissom
