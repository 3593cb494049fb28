// What bodies of all kinds share.
#include <map>
#include <numeric>

#include "lissom/io/scene/build.hpp"

namespace lissom::scene {
namespace {

/// Whether a kind reads a key of a body or of its material. A key that is not listed serves every kind.
bool reads(const std::string& kind, const std::string& key) {
  using Kinds = std::vector<std::string>;
  static const Kinds soft{"solid", "film"}, solid{"solid"}, film{"film"}, rigid{"rigid"};
  static const std::map<std::string, Kinds> readers{
      {"young", soft},           {"poisson", soft},   {"mu", soft},       {"lam", soft},
      {"damping", soft},         {"model", solid},    {"regions", solid}, {"mass", rigid},
      {"center_of_mass", rigid}, {"inertia", rigid},  {"attach", rigid},  {"thickness", film},
      {"yield_stress", film},    {"wrinkling", film}, {"bending", film},  {"limiter", film},
      {"carrier", solid}};
  if (is_law_key(key)) return kind == "solid";
  const auto found = readers.find(key);
  return found == readers.end() || std::ranges::count(found->second, kind) > 0;
}

void refuse_unusable_mass(const Node& material, const Body& body, const Model& model) {
  for (Index vertex = body.vertices.begin; vertex < body.vertices.end; ++vertex) {
    if (std::isnormal(model.mass[vertex])) continue;
    material["density"].fail("{} is out of range: it gives a vertex the mass {:g}",
                             material["density"].shown(), model.mass[vertex]);
  }
}

}  // namespace

std::vector<const Node*> foreign_body_keys(const Node& body) {
  std::vector<const Node*> keys;
  for (const Node* map : {&body, body.find("material")}) {
    if (map == nullptr) continue;
    for (const Node& entry : map->children) {
      if (!entry.is_default && !reads(body["kind"].text, entry.key)) keys.push_back(&entry);
    }
  }
  return keys;
}

void build_bodies(const Site& site) {
  Scene& scene = site.scene;
  for (const PlacedBody& placed : site.bodies) {
    const Node& node = *placed.node;
    Body& body = placed.kind == Body::Kind::rigid  ? build_rigid_surface(placed, scene)
                 : placed.kind == Body::Kind::film ? build_film(placed, scene)
                                                   : build_solid(placed, site.selectors, scene);
    if (placed.kind != Body::Kind::rigid) refuse_unusable_mass(node["material"], body, scene.model);
    if (!scene.solver.is_static) {
      // Contact's default stiffness reads the mean of an array.
      const std::optional<Field> each = vertex_values(placed, "velocity");
      body.velocity = each ? std::accumulate(each->begin(), each->end(), Vec3()) / double(each->size())
                           : node["velocity"].vector();
      body.spin = node["angular_velocity"].vector();
    }
    if (const Node* friction = node.find("friction_mu")) body.friction = friction->number();
    scene.groups.push_back(placed.mesh.groups);
  }
}

}  // namespace lissom::scene
