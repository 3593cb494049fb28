#include <fmt/format.h>

#include "lissom/contact/scales.hpp"
#include "lissom/geometry/box.hpp"
#include "lissom/geometry/closure.hpp"
#include "lissom/geometry/surface.hpp"
#include "lissom/io/scene/build.hpp"

namespace lissom::scene {
namespace {

const Node& needed(const Node& entry, std::string_view key) {
  const Node* value = entry.given(key);
  if (value == nullptr) entry.fail("a {} needs the key '{}'", entry["kind"].text, key);
  return *value;
}

Mesh collider_box(const Node& entry) {
  const Vec3 low = needed(entry, "min").vector(), high = needed(entry, "max").vector();
  if (low.x >= high.x || low.y >= high.y || low.z >= high.z)
    entry["max"].fail("{} must be above min, {}, on every axis", shown(high), shown(low));
  Mesh box = surface_of(make_box({1, 1, 1}, {1, 1, 1}));
  for (Vec3& corner : box.vertices) {
    for (int axis = 0; axis < 3; ++axis) corner[axis] = corner[axis] == 0 ? low[axis] : high[axis];
  }
  return box;
}

Mesh unplaced_mesh(const Node& entry, const std::filesystem::path& folder, Notes& notes) {
  if (entry.find("vertices") == nullptr && entry.find("elements") == nullptr)
    return read_named_mesh(needed(entry, "path"), folder, rigid_shape, notes).mesh;
  if (const Node* path = entry.find("path"))
    path->fail("give a path, or vertices and elements, but not both");
  return given_mesh(entry, rigid_shape, notes).mesh;
}

/// That of the plane which lies just out of contact's range below all bodies.
double touching_offset(const Node& entry, const Model& model) {
  if (const Node* offset = entry.given("offset"))
    offset->fail("'touching: true' places the plane too; leave one of the two out");
  const Vec3 normal = entry["normal"].direction();
  const std::vector<double> gaps = contact_gaps(model);
  const double range = gaps.empty() ? contact_range(model) : 0;
  double lowest = forever;
  for (const Body& body : model.bodies) {
    const double skin = body.kind == Body::Kind::film ? body.film.thickness / 2 : 0,
                 gap = gaps.empty() ? range : gaps[&body - model.bodies.data()];
    for (Index face = body.faces.begin; face < body.faces.end; ++face) {
      for (const Index corner : model.faces[face])
        lowest = std::min(lowest, dot(normal, model.rest[corner]) - skin - gap);
    }
  }
  return lowest;
}

void read_shape(const Node& entry, const Site& site, Collider& collider) {
  using Shape = Collider::Shape;
  const std::string& kind = entry["kind"].text;
  if (kind == "plane") {
    collider.normal = entry["normal"].direction();
    collider.offset =
        entry["touching"].boolean() ? touching_offset(entry, site.scene.model) : entry["offset"].number();
  } else if (kind == "sphere") {
    collider.shape = entry["outside"].boolean() ? Shape::sphere : Shape::hollow_sphere;
    collider.center = entry["center"].vector();
    collider.radius = entry["radius"].number();
  } else if (kind == "capsule") {
    collider.center = needed(entry, "from").vector();
    collider.end = needed(entry, "to").vector();
    collider.radius = needed(entry, "radius").number();
    collider.shape = collider.center == collider.end ? Shape::sphere : Shape::capsule;
  } else if (kind == "frame") {
    collider.shape = Shape::mesh;
  } else {
    collider.shape = Shape::mesh;
    collider.mesh =
        kind == "box" ? collider_box(entry) : surface_of(unplaced_mesh(entry, site.folder, site.scene.notes));
    place_surface(collider.mesh, entry);
    collider.is_container = !entry["outside"].boolean();
    const Closure closure = closure_of(collider.mesh.vertices, collider.mesh.triangles);
    if (closure == Closure::leaky) {
      site.scene.notes.push_back(leak_note(entry, collider.mesh));
    } else if (collider.is_container && closure != Closure::closed) {
      entry["outside"].fail(
          "the mesh is open, so it has no inside; leave this key out, since both of its sides stop bodies");
    }
  }
}

/// Its own, or else its kind, with its index if another entry or read-out could be meant.
std::string name_of(const Node& list, std::size_t index, const ReadOutNames& names) {
  const Node& entry = list.children[index];
  if (const Node* name = entry.find("name")) return name->text;
  const auto is_taken = [&](const std::string& name) {
    return names.has(name) || std::ranges::any_of(list.children, [&](const Node& other) {
             const Node* own = other.find("name");
             return &other != &entry && (own != nullptr ? own->text : other["kind"].text) == name;
           });
  };
  std::string name = entry["kind"].text;
  while (is_taken(name)) name += fmt::format("_{}", index);
  return name;
}

}  // namespace

Vec3 middle_of(const Collider& collider) {
  using Shape = Collider::Shape;
  if (collider.shape == Shape::plane) return collider.offset * collider.normal;
  if (collider.shape == Shape::capsule) return 0.5 * (collider.center + collider.end);
  if (collider.shape != Shape::mesh || collider.is_frame()) return collider.center;
  const Bounds bounds = bounds_of(collider.mesh.vertices);
  return 0.5 * (bounds.min + bounds.max);
}

void build_colliders(const Site& site) {
  const Node& list = site.root["contact"]["colliders"];
  std::vector<Collider>& colliders = site.scene.model.contact.colliders;
  for (std::size_t index = 0; index < list.children.size(); ++index) {
    const Node& entry = list.children[index];
    if (!entry["enabled"].boolean() || !(site.scene.model.contact.enabled || entry["kind"].text == "frame"))
      continue;
    if (const auto foreign = foreign_keys(entry); entry["kind"].is_default && !foreign.empty())
      foreign.front()->fail("a collider without a kind is a plane, which has no such key; give its kind");
    Collider collider{.name = name_of(list, index, site.names), .origin = entry.origin.text()};
    site.names.claim(collider.name, "a collider", entry,
                     {{Sensor::Source::Kind::collider, Index(colliders.size())}});
    read_shape(entry, site, collider);
    if (entry.find("motion") != nullptr) collider.motion = motion_of(entry, collider, site);
    collider.friction = entry.number_at("friction_mu");
    colliders.push_back(std::move(collider));
  }
}

}  // namespace lissom::scene
