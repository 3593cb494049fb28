#include <fmt/format.h>

#include <set>

#include "lissom/geometry/closure.hpp"
#include "lissom/geometry/surface.hpp"
#include "lissom/io/scene/build.hpp"
#include "lissom/io/scene/hints.hpp"
#include "lissom/math/decompose.hpp"
#include "lissom/model/given_mesh.hpp"

namespace lissom::scene {
namespace {

void refuse_second_embedding(const Node& name, std::span<const Index> vertices, const Model& model) {
  for (const Rigid& rigid : model.rigids) {
    const auto shared = std::ranges::count_if(vertices, [&](Index vertex) {
      return std::ranges::binary_search(rigid.embedded, vertex) && given_count(model, std::array{vertex}) > 0;
    });
    if (shared == 0) continue;
    name.fail("{} vertices of {} already move with '{}', and none can follow two rigids; shrink one selector",
              shared, name.shown(), rigid.name);
  }
}

/// The vertices of soft bodies that a selector picks for a rigid. `own` is that rigid's body, or null.
std::vector<Index> soft_vertices(const Node& name, const Body* own, const Site& site) {
  std::vector<Index> soft;
  std::set<std::string> others;
  for (const Index vertex : selector_named(name, site.selectors).vertices()) {
    const Body& body = site.scene.model.body_of(vertex);
    if (body.kind != Body::Kind::rigid)
      soft.push_back(vertex);
    else if (&body != own)
      others.insert(in_quotes(body.name));
  }
  if (soft.empty()) {
    name.fail(
        "{} picks no vertex of a soft body, and rigid bodies cannot be joined; move the selector, or put "
        "their meshes in one file",
        name.shown());
  }
  if (!others.empty()) {
    site.scene.notes.push_back(
        fmt::format("{}: {} also picks from the rigid {}, but only vertices of soft bodies are taken",
                    name.label(), name.shown(), listed({others.begin(), others.end()})));
  }
  refuse_second_embedding(name, soft, site.scene.model);
  return soft;
}

void refuse_line(const Node& name, std::span<const Index> vertices, const Model& model) {
  const Vec3 spread = eigenvalues(point_moments(model.rest, model.mass, vertices).spread);
  if (vertices.size() >= 3 && spread.y > 1e-12 * spread.z) return;
  name.fail("{} picks {}, but a rigid region needs three that are not on a line; enlarge it", name.shown(),
            vertices.size() == 1 ? "one vertex"
                                 : fmt::format("{} vertices on a line", given_count(model, vertices)));
}

Sensor::Source next_rigid(const Model& model) {
  return {Sensor::Source::Kind::rigid, Index(model.rigids.size())};
}

}  // namespace

Body& build_rigid_surface(const PlacedBody& placed, Scene& scene) {
  Mesh marked{.vertices = placed.mesh.vertices, .triangles = placed.mesh.triangles};
  // Reading turns only a watertight surface outward. A pressure and glue must know a leaky one's outside too.
  if (enclosed_volume(marked.vertices, marked.triangles) < 0 &&
      closure_of(marked.vertices, marked.triangles) == Closure::leaky) {
    for (Triangle& triangle : marked.triangles) std::swap(triangle[1], triangle[2]);
  }
  for (const auto& [selector, places] : placed.markers)
    std::ranges::copy(places, std::back_inserter(marked.vertices));
  Body& body = scene.model.add_rigid_surface(placed.name, marked);
  body.is_ghost = placed.node->find("mesh") == nullptr;
  return body;
}

Index rigid_named(const Node& name, const Model& model, std::vector<std::string> others) {
  for (Index index = 0; index < Index(model.rigids.size()); ++index) {
    if (model.rigids[index].name == name.text) return index;
    others.push_back(model.rigids[index].name);
  }
  if (std::ranges::count(model.bodies, name.text, &Body::name) > 0)
    name.fail("{} is a soft body; give it 'kind: rigid', or name a rigid region of it", name.shown());
  name.fail(no_such("rigid body or region", name.text, others));
}

void refuse_embedded(const Node& key, const Body& body, const Model& model, std::string_view what) {
  for (const Rigid& rigid : model.rigids) {
    if (std::ranges::none_of(rigid.embedded, [&](Index vertex) { return body.vertices.contains(vertex); }))
      continue;
    key.fail("some vertices of body '{}' move as one with '{}', so they cannot {}", body.name, rigid.name,
             what);
  }
}

void build_rigids(const Site& site) {
  Model& model = site.scene.model;
  for (Index index = 0; index < Index(site.bodies.size()); ++index) {
    const PlacedBody& body = site.bodies[index];
    if (body.kind != Body::Kind::rigid) continue;
    site.names.claim(body.name, "a rigid body", *body.node, next_rigid(model));
    std::set<Index> attached;
    for (const Node& name : (*body.node)["attach"].children) {
      for (const Index vertex : soft_vertices(name, &model.bodies[index], site)) attached.insert(vertex);
    }
    model.add_rigid(index, rigid_mass(body, site.scene.notes), std::vector(attached.begin(), attached.end()));
  }
  for (const Node& name : site.root["rigid"].children) {
    site.names.claim(name.text, "a rigid region", name, next_rigid(model));
    const std::vector<Index> vertices = soft_vertices(name, nullptr, site);
    refuse_line(name, vertices, model);
    model.add_rigid_region(name.text, vertices);
  }
}

}  // namespace lissom::scene
