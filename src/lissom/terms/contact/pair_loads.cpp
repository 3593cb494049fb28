#include "lissom/terms/contact/pair_loads.hpp"

namespace lissom {

std::vector<PairLoad> pair_loads_of(const Contact& contact, double time) {
  const ContactSurface& surface = contact.surface();
  std::vector<PairLoad> loads;
  // Both forces are those on the first side.
  const auto add = [&](const Pair& pair, const std::array<double, 4>& shares, const Vec3& pressing,
                       const std::array<double, 4>& weights, const Vec3& friction) {
    const auto [first, second] = objects_of(surface, pair);
    PairLoad load{.owners = {surface.owner_of(first), surface.owner_of(second)},
                  .vertices = {-1, -1, -1, -1},
                  .split = std::size_t(pair.split()),
                  .skins = {surface.objects[first].radius, surface.objects[second].radius},
                  .time = time};
    for (int i = 0; i < pair.count(); ++i) {
      if (surface.is_vertex(pair.points[i])) load.vertices[i] = surface.vertex_of[pair.points[i]];
      load.pressing[i] = shares[i] * pressing;
      load.friction[i] = weights[i] * friction;
    }
    loads.push_back(load);
  };
  for (std::size_t index = 0; index < contact.active_pairs().size(); ++index) {
    const auto& [pair, apart] = contact.active_pairs()[index];
    const PairForces<double> forces = contact.forces_of(index);
    if (forces.pressing > 0)
      add(pair, contact.pressing_weights(index), forces.pressing * apart.normal, apart.weights,
          forces.friction);
  }
  for (const auto& [pair, apart, force] : contact.blows) {
    const Vec3 pressing = dot(force, apart.normal) * apart.normal;
    add(pair, apart.weights, pressing, apart.weights, force - pressing);
  }
  return loads;
}

}  // namespace lissom
