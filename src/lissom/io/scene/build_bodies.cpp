// What bodies of all kinds share.
#include <map>

#include "lissom/io/scene/build.hpp"

namespace lissom::scene {
namespace {

/// Whether a kind reads a key of a body or of its material. A key that is not listed serves every kind.
bool reads(const std::string& kind, const std::string& key) {
  using Kinds = std::vector<std::string>;
  static const Kinds soft{"solid"}, solid{"solid"}, rigid{"rigid"};
  static const std::map<std::string, Kinds> readers{
      {"young", soft},           {"poisson", soft},  {"mu", soft},       {"lam", soft},
      {"damping", soft},         {"model", solid},   {"regions", solid}, {"mass", rigid},
      {"center_of_mass", rigid}, {"inertia", rigid}, {"attach", rigid}};
  const auto found = readers.find(key);
  return found == readers.end() || std::ranges::count(found->second, kind) > 0;
}

Body& build_of_kind(const PlacedBody& placed, std::span<const Selector> selectors, Scene& scene) {
  if (placed.kind == Body::Kind::rigid) return build_rigid_surface(placed, scene);
  return build_solid(placed, selectors, scene);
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

void build_bodies(std::span<const PlacedBody> bodies, std::span<const Selector> selectors, Scene& scene) {
  for (const PlacedBody& placed : bodies) {
    const Node& node = *placed.node;
    Body& body = build_of_kind(placed, selectors, scene);
    if (!scene.solver.is_static) {
      body.velocity = node["velocity"].vector();
      body.spin = node["angular_velocity"].vector();
    }
    if (const Node* friction = node.find("friction_mu")) body.friction = friction->number();
    scene.groups.push_back(placed.mesh.groups);
  }
}

}  // namespace lissom::scene
