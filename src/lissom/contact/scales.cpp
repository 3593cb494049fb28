#include "lissom/contact/scales.hpp"

namespace lissom {

double contact_range(const Model& model) {
  if (model.contact.range) return *model.contact.range;
  double range = forever;
  for (const Body& body : model.bodies) {
    const Bounds bounds = bounds_of(std::span(model.rest).subspan(body.vertices.begin, body.vertices.size()));
    double edges = 0;
    for (Index face = body.faces.begin; face < body.faces.end; ++face) {
      edges += norm(model.rest[model.faces[face][1]] - model.rest[model.faces[face][0]]);
    }
    range = std::min({range, 5e-4 * norm(bounds.size()), 0.05 * edges / body.faces.size()});
  }
  return range;
}

}  // namespace lissom
