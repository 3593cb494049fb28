#include "lissom/sim/read_outs.hpp"

namespace lissom {
namespace {

std::vector<Wrench> reactions(const Model& model, const Loading& loading, const Iterate& iterate) {
  std::vector<Wrench> result(model.fixtures.size());
  std::vector<bool> counted(3 * model.rest.size());
  for (std::size_t i = 0; i < model.fixtures.size(); ++i) {
    if (!loading.fixtures[i].holds) continue;
    for (const Index vertex : model.fixtures[i].vertices) {
      Vec3 force;
      for (int axis = 0; axis < 3; ++axis) {
        if (!model.fixtures[i].components[axis] || counted[3 * vertex + axis]) continue;
        counted[3 * vertex + axis] = true;
        force[axis] = -iterate.gradient[vertex][axis];
      }
      result[i].force += force;
      result[i].torque += cross(iterate.position[vertex], force);
    }
  }
  return result;
}

double kinetic_energy(const Model& model, const Loading& loading, const Field& velocity) {
  double twice = parallel_total(velocity.size(),
                                [&](std::size_t i) { return model.mass[i] * squared_norm(velocity[i]); });
  for (std::size_t i = 0; i < model.point_loads.size(); ++i) {
    const PointLoad& load = model.point_loads[i];
    for (std::size_t k = 0; k < load.vertices.size(); ++k) {
      twice += loading.masses[i] * load.shares[k] * squared_norm(velocity[load.vertices[k]]);
    }
  }
  return twice / 2;
}

}  // namespace

std::vector<Index> inverted_tets(const Model& model, const Field& position) {
  std::vector<Index> inverted;
  for (Index tet = 0; tet < Index(model.tets.size()); ++tet) {
    if (signed_volume(position, model.tets[tet]) <= 0) inverted.push_back(tet);
  }
  return inverted;
}

void read_out(const Model& model, const Loading& loading, const Iterate& iterate, const Field& velocity,
              StepReport& report) {
  report.reactions = reactions(model, loading, iterate);
  report.kinetic_energy = kinetic_energy(model, loading, velocity);
  report.elastic_energy = iterate.energy.elastic;
  if (iterate.energy.inverted_corners > 0) report.inverted_tets = inverted_tets(model, iterate.position);
}

}  // namespace lissom
