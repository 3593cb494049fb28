#pragma once

#include "lissom/adjoint/taped_step.hpp"

namespace lissom {

template <class S>
struct ContactConstants {
  S stick_distance, damping;
};

/// For each collider.
template <class S>
struct WallConstants {
  Vector3<S> center, normal;
  S radius;
};

/// For each point of a collider's surface.
template <class S>
struct ColliderPoint {
  Vector3<S> rest;
};

/// Contact and friction, with their read-outs and the slips that they carry on. Nothing is frozen: normals,
/// closest points and friction's normal forces all follow the positions.
void record_contact(TapedStep& step);

}  // namespace lissom
