#include "lissom/terms/whole_mesh.hpp"

#include "lissom/energy/membrane.hpp"
#include "lissom/terms/carrier/carrier_energy.hpp"

namespace lissom {
namespace {

template <class Density>
double integrate(const Model& model, const Density& density) {
  return parallel_total(model.tets.size(), [&](std::size_t tet) {
    return model.bears_energy(Index(tet)) ? signed_volume(model.rest, model.tets[tet]) * density(Index(tet))
                                          : 0;
  });
}

CarrierEnergy::Sums carried_energy(const Model& model, const Field& position, const Field& start,
                                   double inverse_dt) {
  if (model.carriers.empty()) return {};
  Field gradient(position.size());
  return CarrierEnergy(model).evaluate(position, start, inverse_dt, true, gradient);
}

}  // namespace

BendingEnergy bending_energy(const Model& model, const Field& position, const Field& start,
                             double inverse_dt) {
  if (!has_films(model)) return {};
  Field gradient(position.size());
  const Topology topology(model);
  Bending bending(model, topology);
  bending.hold(free_axes(model));
  bending.begin_step(start, inverse_dt);
  return bending.evaluate(position, gradient);
}

double elastic_energy(const Model& model, const Field& position) {
  return integrate(model,
                   [&](Index tet) {
                     return elastic_density(model.material_of(tet), deformation(model, position, tet));
                   }) +
         membrane_energy(model, position, position, 0) +
         bending_energy(model, position, position, 0).elastic +
         carried_energy(model, position, position, 0).elastic;
}

double viscous_energy(const Model& model, const Field& position, const Field& start, double dt) {
  const double of_films = membrane_energy(model, position, start, 1 / dt) -
                          membrane_energy(model, position, start, 0) +
                          bending_energy(model, position, start, 1 / dt).viscous;
  return integrate(model,
                   [&](Index tet) {
                     return viscous_density(model.material_of(tet), deformation(model, position, tet),
                                            deformation(model, start, tet), dt);
                   }) +
         of_films + carried_energy(model, position, start, 1 / dt).viscous;
}

double inertia_energy(const Model& model, const Field& position, const Field& target, double dt) {
  std::vector<double> mass = model.mass;
  for (const Carrier& carrier : model.carriers) carrier.gather(mass);
  const auto moment = [&](std::size_t i) { return mass[i] * squared_norm(position[i] - target[i]); };
  return parallel_total(position.size(), moment) / (2 * dt * dt);
}

double variational_energy(const Model& model, const Field& position, const Field& target, const Field& start,
                          double dt) {
  return elastic_energy(model, position) + viscous_energy(model, position, start, dt) +
         inertia_energy(model, position, target, dt);
}

}  // namespace lissom
