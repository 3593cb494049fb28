#include "lissom/model/state.hpp"

namespace lissom {

State initial_state(const Model& model) {
  State state{.position = model.start.empty() ? model.rest : model.start,
              .velocity = Field(model.rest.size()),
              .travel = Field(model.fixtures.size())};
  for (const Body& body : model.bodies) {
    std::fill_n(state.velocity.begin() + body.vertices.begin, body.vertices.size(), body.velocity);
  }
  return state;
}

}  // namespace lissom
