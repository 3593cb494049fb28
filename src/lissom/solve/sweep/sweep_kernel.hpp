// The vectorised core of Vertex Block Descent: one vertex in each lane, a batch of lanes at a time.
//
// A vertex sees its tets as the triangles opposite to it, walked as a strip. Each slot of the strip
// brings in one neighbour d and turns the triangle (a, b, c) into (a, c, d) or (b, c, d); the second
// reverses its winding. Slots that only start a strip or pad a lane carry no tet.
//
// It sees a film's triangles as a fan: each slot brings in one neighbour, which with the last one and the
// vertex makes a triangle.
#pragma once

#include <cstddef>

#include "lissom/energy/energy_sums.hpp"
#include "lissom/math/instruction_set.hpp"
#include "lissom/model/material.hpp"

namespace lissom {

/// The tets of one law, the damped tets, or one layer of a film, around each vertex of a batch.
///
/// The coefficients of tets, in packs: the stretch energy of the lane's tets at rest; the two moduli,
/// once or for each slot; then for each slot
///  - 1 / det(a, b, c) at rest, or 0 for no tet. The slot keeps `a` if this has the sign of the last;
///  - under a Laplacian law, the weight of the edge to d;
///  - otherwise V (D^T D)^-1 as aa, bb, cc, ab, ac, bc, with D the edges to a, b and c at rest.
///
/// An elastic strip takes |det D| for the volume V, and so holds a sixth of each modulus.
struct Strip {
  enum class Kind : std::uint8_t { tets, membrane, limiter };
  static constexpr std::size_t moduli = 2;

  std::uint32_t first_slot, slots;
  std::uint32_t first_coefficient;
  Law law;
  bool viscous;  ///< of tets: the first modulus is the viscosity, and `law` is not read; of a fan: a lane is
                 ///< damped
  bool uniform;  ///< whether each lane has one material
  Kind kind;
};

/// The packs of a fan: `shared` of them, and then `own` for each slot but the first, all zero for no
/// triangle.
struct FanPacks {
  static constexpr int poisson = 0, retardation = 1, lower = 2, upper = 3, shared = 4;
  static constexpr int rest = 0, weight = 3, depth = 4, own = 5;  ///< the weight is stiffness x area
};

/// The packs of a batch's inertia term. A vertex's energy is stiffness/2 |x - target|^2 - force . (x -
/// target).
struct InertiaPacks {
  static constexpr int stiffness = 0, target = 1, force = 4, free = 7, count = 10;
};

inline constexpr int block_packs = 9, factor_packs = 6;

template <class Real>
struct SweepArrays {
  Real* position;     ///< (x, y, z, unused) for each lane of each batch
  const Real* start;  ///< likewise, at the step's start; only viscous strips read it
  const Real* inertia;
  const std::uint32_t* first_strip;  ///< for each batch, and one more
  const Strip* strips;
  const std::uint32_t* neighbours;  ///< for each slot and lane, an offset into `position`
  const Real* coefficients;
  Real inverse_dt;
  Real relaxation;         ///< the step size without a line search
  const Real* step_sizes;  ///< the line search's grid, descending
  int step_size_count;
  /// For each batch, where in `blocks` `relax` leaves its vertices' gradients and Hessians from before their
  /// move, or -1. They are `block_packs` packs: x, y, z, xx, yy, zz, xy, xz, yz.
  const std::int32_t* block_of;
  Real* blocks;
  Real* factors;  ///< null, or where `relax` leaves those of its Hessians: `factor_packs` packs a batch
};

template <class Real>
struct SweepKernels {
  int lanes;
  /// Moves each vertex of the batches, which must not be neighbours, by one Newton step of its own.
  void (*relax)(const SweepArrays<Real>& arrays, std::size_t begin, std::size_t end);
  /// Likewise on the factors that `relax` has left, without blocks or a line search. Null if general.
  void (*relax_again)(const SweepArrays<Real>& arrays, std::size_t begin, std::size_t end);
  /// Writes the gradient, laid out as `position` is, and sums the vertices' shares of the energy.
  EnergySums (*evaluate)(const SweepArrays<Real>& arrays, std::size_t begin, std::size_t end, Real* gradient);
};

/// Only the general ones take films.
template <InstructionSet Set, class Real>
SweepKernels<Real> sweep_kernels(bool is_general);

}  // namespace lissom
