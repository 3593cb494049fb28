// A tet's second derivatives, and its adjoint.
#pragma once

#include "lissom/adjoint/constants.hpp"
#include "lissom/energy/solid.hpp"
#include "lissom/energy/tet_element.hpp"

namespace lissom {

/// What a tet's forces depend on in one stage, beside the positions.
struct ElementStage {
  const Field& start;
  const InertiaTerm& inertia;
  Vec3 gravity;
  double inverse_dt;
};

template <int N>
void fill_hessian(const TetElement<N>& element, const ElementStage& stage, const Field& position,
                  Curvature curvature, Stencil<N>& stencil);

/// The derivatives of adjoint . gradient.
template <int N>
struct ElementCotangents {
  TetConstants constants{};
  std::array<Vec3, N> rest, start, target;
  Vec3 gravity;
};

template <int N>
ElementCotangents<N> cotangents_of(const TetElement<N>& element, const ElementStage& stage,
                                   const Field& position, const Field& adjoint);

}  // namespace lissom
