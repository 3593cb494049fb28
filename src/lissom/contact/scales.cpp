#include "lissom/contact/scales.hpp"

#include "lissom/geometry/surface.hpp"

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
    range = std::min({range, 1e-3 * norm(bounds.size()), 0.1 * edges / body.faces.size()});
  }
  return range;
}

ContactScales::ContactScales(const ContactSurface& surface, const Topology& topology)
    : surface_(surface),
      range_(contact_range(surface.model)),
      give_(surface.model.contact.slip.value_or(0.1 * range_)),
      areas_(surface.rest.size(), 0.0),
      stiffness_(surface.objects.size(), forever) {
  for (const Triangle& face : surface.faces) {
    for (const Index point : face) areas_[point] += norm(area_vector(surface.rest, face)) / 3;
  }
  for (std::size_t point = 0; point < areas_.size(); ++point) {
    if (surface.objects[surface.object_of[point]].radius > 0) areas_[point] = forever;
  }
  const Model& model = surface.model;
  // Under a pressure far above the stiffness the gap is a tiny share of the range, and far below it the
  // barrier is barely compressed; both are hard to solve for. A body that falls bears about the scene's
  // weight on one vertex. One that is driven may bear any pressure that its material can.
  const bool is_driven = !model.fixtures.empty() || !model.point_loads.empty() || !model.pressures.empty() ||
                         model.gravity == Vec3();
  const double weight = norm(model.gravity) * std::accumulate(model.mass.begin(), model.mass.end(), 0.0);
  std::vector<double> area(topology.parts.size()), points(area.size());
  for (std::size_t point = 0; point < surface.vertex_of.size(); ++point) {
    area[surface.object_of[point]] += areas_[point];
    ++points[surface.object_of[point]];
  }
  for (Index part = 0; part < topology.parts.size(); ++part) {
    double volume = 0, compliance = 0, mass = 0;
    for (const Index vertex : topology.parts[part]) {
      const Material& material = model.material_of(topology.tets_at[vertex][0]);
      mass += model.mass[vertex];
      volume += model.mass[vertex] / material.density;
      compliance += model.mass[vertex] / material.density / material.young();
    }
    const double young = volume / compliance;
    const double impact =
        mass * squared_norm(model.bodies[surface.objects[part].body].velocity) / std::cbrt(volume);
    const double borne = (weight + impact) * points[part] / area[part];
    stiffness_[part] =
        model.contact.stiffness.value_or(std::clamp(borne, (is_driven ? 0.02 : 1e-5) * young, 0.15 * young));
  }
}

double ContactScales::range_of(const Pair& pair) const {
  const auto [first, second] = objects_of(surface_, pair);
  return first != second ? range_ : std::min(range_, separation(surface_, pair, surface_.rest).gap / 2);
}

Barrier ContactScales::barrier_of(const Pair& pair) const {
  const auto area = [&](int corner) { return areas_[pair.points[corner]]; };
  // A patch of two meshes is covered by the vertices of each and by their crossing edges, so each of those
  // takes a share. The finer mesh decides how many pairs there are.
  double weight = area(0);
  if (pair.kind == Pair::Kind::vertex_face) weight = std::min(area(0), (area(1) + area(2) + area(3)) / 3) / 2;
  if (pair.kind == Pair::Kind::edge_edge) weight = std::min(area(0) + area(1), area(2) + area(3)) / 8;
  const auto [first, second] = objects_of(surface_, pair);
  return {range_of(pair), weight * std::min(stiffness_[first], stiffness_[second]),
          surface_.model.contact.penalty};
}

double ContactScales::friction_of(const Pair& pair) const {
  const Model& model = surface_.model;
  int bodies = 0;
  double product = 1;
  for (const Index index : objects_of(surface_, pair)) {
    const ContactSurface::Object& object = surface_.objects[index];
    if (object.body < 0) {
      if (const auto own = model.contact.colliders[object.collider].friction) return *own;
    } else {
      product *= model.bodies[object.body].friction.value_or(model.contact.friction);
      ++bodies;
    }
  }
  return bodies == 2 ? std::sqrt(product) : product;
}

}  // namespace lissom
