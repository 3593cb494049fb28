// What bodies of all kinds share.
#include <numeric>

#include "lissom/io/scene/build.hpp"

namespace lissom::scene {
namespace {

void refuse_unusable_mass(const Node& material, const Body& body, const Model& model) {
  for (Index vertex = body.vertices.begin; vertex < body.vertices.end; ++vertex) {
    if (std::isnormal(model.mass[vertex])) continue;
    material["density"].fail("{} is out of range: it gives a vertex the mass {:g}",
                             material["density"].shown(), model.mass[vertex]);
  }
}

}  // namespace

void build_bodies(const Site& site) {
  Scene& scene = site.scene;
  for (const PlacedBody& placed : site.bodies) {
    const Node& node = *placed.node;
    Body& body = placed.kind == Body::Kind::rigid  ? build_rigid_surface(placed, scene)
                 : placed.kind == Body::Kind::film ? build_film(placed, scene)
                                                   : build_solid(placed, site.selectors, scene);
    if (placed.kind != Body::Kind::rigid) refuse_unusable_mass(node["material"], body, scene.model);
    if (!scene.solver.is_static) {
      if (placed.kind == Body::Kind::rigid) body.restitution = node["restitution"].number();
      // Contact's default stiffness reads the mean of an array.
      const std::optional<Field> each = vertex_values(placed, "velocity");
      body.velocity = each ? std::accumulate(each->begin(), each->end(), Vec3()) / double(each->size())
                           : node["velocity"].vector();
      body.spin = node["angular_velocity"].vector();
    }
    body.friction = node.number_at("friction_mu");
    scene.groups.push_back(placed.mesh.groups);
  }
}

}  // namespace lissom::scene
