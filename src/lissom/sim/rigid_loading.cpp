#include "lissom/sim/rigid_loading.hpp"

#include "lissom/geometry/surface.hpp"

namespace lissom {
namespace {

double total_load(const State& start, const Loading& loading, const Potential& potential) {
  const Model& model = potential.model();
  const Field& forces = potential.inertia.force;
  double sum = parallel_total(forces.size(), [&](std::size_t i) { return norm(forces[i]); });
  double borne = 0;  // by the joint that bears the most
  for (const Batch& batch : model.batches) {
    if (batch.kind->articulates) borne = std::max(borne, batch.history_in(start.history)[0]);
    const auto [force, pressure] = batch.kind->loads(batch, batch.formulas_in(loading.formulas));
    sum += force;
    for (std::size_t i = 0; pressure > 0 && i < batch.element_count(); ++i) {
      const std::span<const Index> face = batch.element(i);
      sum += pressure * norm(area_vector(model.rest, {face[0], face[1], face[2]}));
    }
  }
  return std::max(sum, borne);
}

// The force per length with which the stiffest soft body resists something of this size.
double soft_stiffness(const Model& model, double size) {
  double most = 0;
  for (const Material& material : model.materials) most = std::max(most, material.young() * size);
  for (const Body& body : model.bodies) most = std::max(most, body.film.young * body.film.thickness);
  return most;
}

// A point that lies n radii out along an axis gives n^2 times as much as one within the body.
double give_at(const Model& model, const Rigid& rigid, const Vec3& place) {
  const Vec3 offset = transposed(rigid.axes) * (place - model.rest[rigid.center()]);
  return squared_norm(times({1 / rigid.radii.x, 1 / rigid.radii.y, 1 / rigid.radii.z}, offset));
}

// This factor on the stiffness makes up for embedded vertices beyond ten radii, as far as rounding allows.
double leverage_of(const Model& model, const Rigid& rigid) {
  double farthest = 0;
  for (const Index vertex : rigid.embedded)
    farthest = std::max(farthest, give_at(model, rigid, model.rest[vertex]));
  return std::clamp(farthest / 100, 1.0, 1e4);
}

// Likewise for the points of each rigid's joints, which may give less.
std::vector<double> leverages_of_links(const Model& model, const Topology& topology) {
  std::vector<double> leverages(model.rigids.size(), 1.0);
  for (const Batch& batch : model.batches) {
    for (int side = 0; batch.kind->articulates && side < 2; ++side) {
      const Index rigid = topology.rigid_of[batch.vertices[side * batch.kind->nodes / 2]];
      leverages[rigid] =
          std::clamp(give_at(model, model.rigids[rigid], batch.middle) / 10, leverages[rigid], 1e4);
    }
  }
  return leverages;
}

}  // namespace

void stiffen_rigids(const State& start, const Loading& loading, Potential& potential) {
  const Model& model = potential.model();
  if (model.rigids.empty()) return;
  const double load = total_load(start, loading, potential);
  const std::vector<double> of_links = leverages_of_links(model, potential.topology());
  for (std::size_t i = 0; i < model.rigids.size(); ++i) {
    const Rigid& rigid = model.rigids[i];
    double inertia = 4 * potential.inertia.stiffness[rigid.first_control];
    for (const Index embedded_vertex : rigid.embedded)
      inertia += potential.inertia.stiffness[embedded_vertex];
    const double size = 2 * rigid.radii.x;
    const double for_load = 1e6 * load / size;
    const double wanted =
        std::max(leverage_of(model, rigid) * std::max({1e4 * soft_stiffness(model, size), for_load,
                                                       1e5 * inertia, model.mass[rigid.first_control]}),
                 of_links[i] * for_load);
    // In steps of four, so that a load which varies seldom costs a new factor.
    potential.rigidity[i] = std::exp2(2 * std::round(std::log2(wanted) / 2));
  }
}

}  // namespace lissom
