#include "lissom/sim/read_outs.hpp"

#include "lissom/energy/tet_element.hpp"
#include "lissom/sim/outputs.hpp"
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

}  // namespace

std::vector<Index> inverted_tets(const Model& model, const Field& position) {
  std::vector<Index> inverted;
  for (Index tet = 0; tet < Index(model.tets.size()); ++tet) {
    if (model.with_nodes(
            tet, [&](const auto& nodes) { return least_point_volume(gathered(position, nodes)); }) <= 0)
      inverted.push_back(tet);
  }
  return inverted;
}

void read_out(const Potential& potential, const Loading& loading, const Iterate& iterate,
              StepReport& report) {
  const Model& model = potential.model();
  report.outputs.assign(OutputLayout(model).size(), 0.0);
  report.stored_energy = report.elastic_energy = iterate.energy.elastic;
  report.reactions = reactions(model, loading, iterate);
  for (const auto& term : potential.terms()) term->read_out(iterate.position, iterate.energy, report);
  read_rigids(potential, iterate, report);
  read_sensors(model, loading, iterate.position, report);
}

}  // namespace lissom
