// The energies of a whole model, plainly, from the laws that the sweep applies to one vertex at a time.
#pragma once

#include "lissom/energy/membrane.hpp"
#include "lissom/energy/point_hessian.hpp"
#include "lissom/terms/bending/bending.hpp"
#include "lissom/terms/carrier/carrier_energy.hpp"

namespace lissom::testing {

inline double elastic_density(const Material& material, const Mat3& deformation) {
  return elastic_response(material, deformation).energy;
}

inline Mat3 elastic_stress(const Material& material, const Mat3& deformation) {
  return elastic_response(material, deformation).stress;
}

inline double viscous_density(const Material& material, const Mat3& deformation, const Mat3& start,
                              double dt) {
  return material.damping / (4 * dt) * squared_norm(metric_change(deformation, start));
}

/// Of all films, with the potential of their damping since `start`. `inverse_dt` is zero for none.
inline double membrane_energy(const Model& model, const Field& position, const Field& start,
                              double inverse_dt) {
  double total = 0;
  for (const Body& body : model.bodies) {
    if (body.kind != Body::Kind::film) continue;
    const FilmLaw<double> law = law_of(body.film);
    total += parallel_total(body.faces.size(), [&](std::size_t i) {
      const Triangle& face = model.faces[body.faces.begin + i];
      const MembraneElement<double> element(
          law, rest_triangle(model, face), face, [&](Index vertex) { return position[vertex]; },
          [&](Index vertex) { return start[vertex]; }, inverse_dt);
      double density = 0;
      law.for_each_layer(element.rest.area(), [&](double stiffness, const auto& bounds) {
        density += stiffness * element.respond(bounds).energy;
      });
      return element.rest.area() * density;
    });
  }
  return total;
}

template <class Density>
double integrate(const Model& model, const Density& density) {
  return parallel_total(model.tets.size(), [&](std::size_t tet) {
    return model.bears_energy(Index(tet)) ? signed_volume(model.rest, model.tets[tet]) * density(Index(tet))
                                          : 0;
  });
}

inline CarrierEnergy::Sums carried_energy(const Model& model, const Field& position, const Field& start,
                                          double inverse_dt) {
  if (model.carriers.empty()) return {};
  Field gradient(position.size());
  return CarrierEnergy(model).evaluate(position, start, inverse_dt, true, gradient);
}

/// Of all films, with the clamps that the model's fixtures make before any release. The viscous part is that
/// of a step from `start`; `inverse_dt` is zero for none.
inline BendingEnergy bending_energy(const Model& model, const Field& position, const Field& start,
                                    double inverse_dt) {
  if (!has_films(model)) return {};
  Field gradient(position.size());
  const Topology topology(model);
  Bending bending(model, topology);
  bending.hold(free_axes(model));
  bending.begin_step(start, inverse_dt);
  return bending.evaluate(position, gradient);
}

/// Of solids, carriers, membranes and bending.
inline double elastic_energy(const Model& model, const Field& position) {
  return integrate(model,
                   [&](Index tet) {
                     return elastic_density(model.material_of(tet), deformation(model, position, tet));
                   }) +
         membrane_energy(model, position, position, 0) +
         bending_energy(model, position, position, 0).elastic +
         carried_energy(model, position, position, 0).elastic;
}

/// The potential of the strain-rate damping over a step of `dt` from `start`.
inline double viscous_energy(const Model& model, const Field& position, const Field& start, double dt) {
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

/// The sum of mass / (2 dt^2) |position - target|^2.
inline double inertia_energy(const Model& model, const Field& position, const Field& target, double dt) {
  std::vector<double> mass = model.mass;
  for (const Carrier& carrier : model.carriers) carrier.gather(mass);
  const auto moment = [&](std::size_t i) { return mass[i] * squared_norm(position[i] - target[i]); };
  return parallel_total(position.size(), moment) / (2 * dt * dt);
}

/// The sum of the three: what a step of implicit Euler minimises, when `target` is
/// start + dt velocity + dt^2 gravity and the model has no other loads.
inline double variational_energy(const Model& model, const Field& position, const Field& target,
                                 const Field& start, double dt) {
  return elastic_energy(model, position) + viscous_energy(model, position, start, dt) +
         inertia_energy(model, position, target, dt);
}

}  // namespace lissom::testing
