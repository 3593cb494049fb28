#include "lissom/sim/read_outs.hpp"

#include <map>

#include "lissom/sim/bonding.hpp"
#include "lissom/sim/fields.hpp"
#include "lissom/sim/rigid_read_outs.hpp"

namespace lissom {
namespace {

std::vector<Wrench> reactions(const Model& model, const Loading& loading, const Iterate& iterate) {
  std::vector<Wrench> result(model.fixtures.size());
  std::vector<bool> counted(3 * model.rest.size());
  for (std::size_t i = 0; i < model.fixtures.size(); ++i) {
    if (!loading.fixtures[i].holds) continue;
    for (const Index vertex : model.fixtures[i].held()) {
      Vec3 force;
      for (int axis = 0; axis < 3; ++axis) {
        if (!model.fixtures[i].components[axis] || counted[3 * vertex + axis]) continue;
        counted[3 * vertex + axis] = true;
        force[axis] = -iterate.gradient[vertex][axis];
      }
      result[i].add(force, iterate.position[vertex]);
    }
  }
  return result;
}

// A contact pushes the first primitive of its pair and the second one back, with the torque that it has on a
// body.
void read_contacts(const Contact& contact, const Field& position, StepReport& report) {
  report.penetration = contact.penetration();
  report.truncation = contact.truncation();
  if (contact.touches().empty()) return;
  const ContactSurface& surface = contact.surface();
  Field points;
  surface.gather(position, points);
  report.contact_pressure.assign(position.size(), 0.0);
  std::map<std::pair<Index, Index>, ContactLoad> between_bodies;
  for (std::size_t i = 0; i < contact.touches().size(); ++i) {
    const auto& [pair, separation] = contact.touches()[i];
    const Link& link = contact.links()[i];
    const double pressing = -link.pressing(link.gap).slope;
    const Vec3 friction = -link.rubbing<false>(link.slip).gradient, force = pressing * link.normal + friction;
    const std::array<double, 4> shares = contact.pressing_weights(i);
    const int split = pair.split();
    const bool is_first = surface.is_vertex(pair.points[0]);
    Wrench wrench{force};
    for (int corner = 0; corner < 4; ++corner) {
      const Index point = pair.points[corner];
      if (!surface.is_vertex(point)) continue;
      if ((corner < split) == is_first)
        wrench.torque +=
            (is_first ? 1 : -1) * cross(points[point], shares[corner] * pressing * link.normal +
                                                           separation.weights[corner] * friction);
      report.contact_pressure[surface.vertex_of[point]] +=
          std::abs(shares[corner]) * pressing / contact.scales().area_of(point);
    }
    const auto [first_index, second_index] = objects_of(surface, pair);
    const ContactSurface::Object &first = surface.objects[first_index],
                                 &second = surface.objects[second_index];
    const auto add = [&](ContactLoad& load, double sign) {
      load.total += {sign * wrench.force, sign * wrench.torque};
      load.friction += sign * friction;
    };
    if (first.body < 0) {
      add(report.collider_loads[first.collider], 1);
    } else if (second.body < 0) {
      add(report.collider_loads[second.collider], -1);
    } else if (first.body != second.body) {
      add(between_bodies[std::minmax(first.body, second.body)], first.body > second.body ? 1 : -1);
    }
  }
  for (const auto& [bodies, load] : between_bodies)
    report.body_contacts.push_back({bodies.first, bodies.second, load});
}

double kinetic_energy(const Model& model, const Loading& loading, const Field& velocity) {
  std::vector<double> mass = model.mass;
  for (std::size_t i = 0; i < model.point_loads.size(); ++i) {
    const PointLoad& load = model.point_loads[i];
    for (std::size_t k = 0; k < load.vertices.size(); ++k)
      mass[load.vertices[k]] += loading.masses[i] * load.shares[k];
  }
  for (const Carrier& carrier : model.carriers) carrier.gather(mass);
  return parallel_total(mass.size(), [&](std::size_t i) { return mass[i] * squared_norm(velocity[i]); }) / 2;
}

}  // namespace

std::vector<Index> inverted_tets(const Model& model, const Field& position) {
  std::vector<Index> inverted;
  for (Index tet = 0; tet < Index(model.tets.size()); ++tet) {
    if (signed_volume(position, model.tets[tet]) <= 0) inverted.push_back(tet);
  }
  return inverted;
}

void read_out(const Potential& potential, const Loading& loading, const Iterate& iterate,
              const Field& velocity, StepReport& report) {
  const Model& model = potential.model();
  report.collider_loads.resize(model.contact.colliders.size());
  if (potential.contact() != nullptr) read_contacts(*potential.contact(), iterate.position, report);
  report.reactions = reactions(model, loading, iterate);
  read_rigids(potential, loading, iterate, report);
  read_bonds(model, iterate.position, potential.ties, report);
  read_sensors(model, loading, iterate.position, report);
  report.kinetic_energy = kinetic_energy(model, loading, velocity);
  report.elastic_energy = iterate.energy.elastic;
  report.overloads = find_overloads(model, iterate.position);
  const auto lacks_tets = [&](const Carrier& carrier) { return !model.bears_energy(carrier.tets.begin); };
  if (iterate.energy.inverted_corners > 0 || std::ranges::any_of(model.carriers, lacks_tets))
    report.inverted_tets = inverted_tets(model, iterate.position);
}

}  // namespace lissom
