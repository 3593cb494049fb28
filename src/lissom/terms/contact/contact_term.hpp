#pragma once

#include "lissom/adjoint/taped_step.hpp"
#include "lissom/contact/contact.hpp"

namespace lissom {

template <class S>
struct ContactConstants {
  S damping;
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

/// For each pair that has touched.
template <class S>
struct PairConstants {
  S force, range, radius, friction, stick_distance, falling, parallel_threshold;
};
using PairCotangents = std::map<Pair, PairConstants<double>>;

PairConstants<double> constants_of(const Contact& contact, const Pair& pair);

/// Calls `add(first, corner, sign)` for each `ContactLoad` of the outputs to which the force on a pair's
/// corner counts. A collider takes its load at the body's closest point.
void for_each_load(const ContactSurface& surface, const Pair& pair, const auto& add) {
  const OutputLayout layout(surface.model);
  const auto [first, second] = objects_of(surface, pair);
  const Index collider = std::max(surface.objects[first].collider, surface.objects[second].collider);
  for (int i = 0; i < pair.count(); ++i) {
    const Index point = pair.points[i], rigid = surface.rigid_of[point];
    if (rigid >= 0) add(layout.rigid(rigid, collider >= 0), i, 1.0);
    if (collider >= 0 && surface.is_vertex(point)) add(layout.collider(collider), i, -1.0);
  }
}

/// Records the law of each active pair, with its loads and the slip that it carries on.
void record_contact(const Contact& contact, TapedStep& step, PairCotangents& by_pairs);

/// Enters the pressure and the shear on soft bodies, and the patches between hard ones.
void read_tractions(const Contact& contact, const Field& position, StepReport& report);

}  // namespace lissom
