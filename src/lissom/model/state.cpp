#include "lissom/model/state.hpp"

namespace lissom {
namespace {

Vec3 center_of(const Model& model, const Body& body, const Field& position) {
  Vec3 sum;
  double mass = 0;
  for (Index vertex = body.vertices.begin; vertex < body.vertices.end; ++vertex) {
    sum += model.mass[vertex] * position[vertex];
    mass += model.mass[vertex];
  }
  return sum / mass;
}

}  // namespace

State initial_state(const Model& model) {
  State state{.position = model.start_or_rest(),
              .velocity = Field(model.rest.size()),
              .travel = Field(model.fixtures.size()),
              .history = std::vector(model.counts.history, 0.0)};
  for (const Body& body : model.bodies) {
    if (body.kind == Body::Kind::rigid) continue;
    const Vec3 center = center_of(model, body, state.position);
    for (Index vertex = body.vertices.begin; vertex < body.vertices.end; ++vertex)
      state.velocity[vertex] = body.velocity + cross(body.spin, state.position[vertex] - center);
  }
  for (const Rigid& rigid : model.rigids) {
    // A rigid takes its body's motion, and so does all that rides on it.
    const Body& body = model.body_of(rigid.first_corner);
    const Vec3 center =
        rigid.body >= 0 ? state.position[rigid.center()] : center_of(model, body, state.position);
    const auto set = [&](Index vertex) {
      state.velocity[vertex] = body.velocity + cross(body.spin, state.position[vertex] - center);
    };
    for (int corner = 0; corner < 4; ++corner) set(rigid.first_corner + corner);
    std::ranges::for_each(rigid.riders, set);
  }
  for (const Carrier& carrier : model.carriers) {
    const Body& body = model.bodies[carrier.body];
    const Vec3 center = center_of(model, body, state.position);
    for (Index vertex = carrier.corners.begin; vertex < carrier.samples.end; ++vertex)
      state.velocity[vertex] = body.velocity + cross(body.spin, state.position[vertex] - center);
  }
  return state;
}

}  // namespace lissom
