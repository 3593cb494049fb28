#pragma once

#include "lissom/energy/term.hpp"

namespace lissom {

/// The places in a cavity's arrays. Its one formula is the volume that has been added.
namespace cavity {
enum Constant : std::uint8_t { first_pressure, ambient, density };
enum Setting : std::uint8_t {
  is_gas,
  sealed_at,
  wall_size,
  film_modulus,
  first_weight
};  // then each triangle's
enum Output : std::uint8_t { pressure_out, volume_out };
enum History : std::uint8_t { is_filled, amount, multiplier, penalty, history_size };
}  // namespace cavity

/// An isothermal gas or an incompressible liquid within a closed wall.
///
/// At a pressure p the fluid would have the volume W(p), and the wall has V. An augmented Lagrangian
/// (Hestenes 1969) makes them equal, with the pressure as its multiplier:
///   energy = -p (V - W) + k/2 (V - W)^2,   where 1/k = 1/penalty - dW/dp.
/// A liquid's weight and inertia are those of its mass at its centroid. So its pressure rises along gravity
/// less the centroid's acceleration, which is exact at rest and in any translation.
std::unique_ptr<Term> make_cavity_term(const Model& model, const Topology& topology, const Batch& batch);

}  // namespace lissom
