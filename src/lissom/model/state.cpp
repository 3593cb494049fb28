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
  const auto set_moving = [&](IndexRange vertices, const Body& body, const Vec3& center) {
    for (Index vertex = vertices.begin; vertex < vertices.end; ++vertex)
      state.velocity[vertex] = body.velocity + cross(body.spin, state.position[vertex] - center);
  };
  for (const Body& body : model.bodies) {
    if (body.kind != Body::Kind::rigid)
      set_moving(body.vertices, body, center_of(model, body, state.position));
  }
  for (const Rigid& rigid : model.rigids) {
    // A rigid takes its body's motion, and so does all that is embedded in it.
    const Body& body = model.body_of(rigid.first_control);
    const Vec3 center =
        rigid.body >= 0 ? state.position[rigid.center()] : center_of(model, body, state.position);
    set_moving({rigid.first_control, rigid.center()}, body, center);
    for (const Index embedded_vertex : rigid.embedded)
      set_moving({embedded_vertex, embedded_vertex + 1}, body, center);
  }
  for (const Carrier& carrier : model.carriers) {
    const Body& body = model.bodies[carrier.body];
    set_moving({carrier.corners.begin, carrier.samples.end}, body, center_of(model, body, state.position));
  }
  return state;
}

}  // namespace lissom
