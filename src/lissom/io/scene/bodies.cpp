#include "lissom/io/scene/bodies.hpp"

#include <fmt/format.h>

#include <numbers>

#include "lissom/geometry/box.hpp"
#include "lissom/io/mesh/read_mesh.hpp"
#include "lissom/io/scene/hints.hpp"

namespace lissom::scene {
namespace {

void refuse_too_many(const Node& node, double tets) {
  if (tets <= max_scene_tets) return;
  node.fail(fmt::format("this brings the scene to {:.0f} tets, but the limit is {:.0f}; use a coarser mesh",
                        tets, max_scene_tets));
}

/// Counts the tets of all boxes before any is made.
double count_box_tets(const Node& bodies) {
  double tets = 0;
  for (const Node& body : bodies.children) {
    const Node* box = body["mesh"].find("box");
    if (box == nullptr) continue;
    const Vec3 cells = (*box)["cells"].vector();
    tets += 6 * cells.x * cells.y * cells.z;
    refuse_too_many((*box)["cells"], tets);
  }
  return tets;
}

Mesh box_of(const Node& box) {
  const Vec3 cells = box["cells"].vector();
  return make_box(box["size"].vector(), {Index(cells.x), Index(cells.y), Index(cells.z)});
}

void refuse_flat_tets(const Mesh& mesh, const Node& body) {
  for (const Tet& tet : mesh.tets) {
    const double volume = signed_volume(mesh.vertices, tet);
    if (volume > 0 && std::isnormal(volume)) continue;
    body.fail(
        fmt::format("at scale {:g} and translate {} a tet's volume rounds to {:g}; bring the body nearer to "
                    "the origin and to unit size",
                    body["scale"].number(), shown(body["translate"].vector()), volume));
  }
}

/// A millionth of the body's distance from the origin or of its size, which covers coordinates that were
/// stored in float32 or with seven digits. A hundredth of a typical tet's shortest edge caps it, so that it
/// takes in no neighbour in a thin body or in one far from the origin.
double selector_margin(const Mesh& mesh) {
  const Bounds bounds = bounds_of(mesh.vertices);
  const double reach = std::max({norm(bounds.min), norm(bounds.max), norm(bounds.size())});
  double sum = 0;
  for (const Tet& tet : mesh.tets) {
    const Mat3 edges = edge_matrix(mesh.vertices, tet);
    sum += std::sqrt(std::min({squared_norm(edges.x), squared_norm(edges.y), squared_norm(edges.z),
                               squared_norm(edges.x - edges.y), squared_norm(edges.y - edges.z),
                               squared_norm(edges.z - edges.x)}));
  }
  return std::min(1e-6 * reach, 0.01 * sum / double(mesh.tets.size()));
}

std::string name_of(const Node& bodies, std::size_t index) {
  if (const Node* name = bodies.children[index].find("name")) return name->text;
  std::string name = bodies.children.size() == 1 ? "body" : fmt::format("body_{}", index);
  for (const Node& other : bodies.children) {
    const Node* taken = other.find("name");
    if (taken != nullptr && taken->text == name)
      taken->fail(fmt::format("'{}' is also the default name of body {}; give that one a name", name, index));
  }
  return name;
}

}  // namespace

const MeshGroup* PlacedBody::group(std::string_view group_name) const {
  const auto found = std::ranges::find(mesh.groups, group_name, &MeshGroup::name);
  return found == mesh.groups.end() ? nullptr : &*found;
}

std::vector<std::string> PlacedBody::group_names() const {
  std::vector<std::string> names;
  std::ranges::transform(mesh.groups, std::back_inserter(names), &MeshGroup::name);
  return names;
}

void place(Field& points, const Node& entry) {
  const double scale = entry["scale"].number();
  const Vec3 shift = entry["translate"].vector();
  Mat3 turn = Mat3::identity();
  if (const Node* rotate = entry.find("rotate")) {
    const double degrees = std::fmod((*rotate)["degrees"].number(), 360);
    turn = rotation((*rotate)["axis"].direction(), degrees * std::numbers::pi / 180);
  }
  for (Vec3& point : points) point = turn * (scale * point) + shift;
}

std::vector<PlacedBody> place_bodies(const Node& root, const std::filesystem::path& folder, Notes& notes) {
  const Node& list = root["bodies"];
  double tets = count_box_tets(list);
  std::vector<PlacedBody> bodies;
  Index vertices = 0;
  for (const Node& node : list.children) {
    PlacedBody body{.node = &node, .name = name_of(list, bodies.size()), .first_vertex = vertices};
    if (const Node* path = node["mesh"].find("path")) {
      body.mesh = read_named_mesh(*path, folder, notes, read_solid);
      tets += double(body.mesh.tets.size());
      refuse_too_many(*path, tets);
    } else {
      body.mesh = box_of(node["mesh"]["box"]);
    }
    place(body.mesh.vertices, node);
    refuse_flat_tets(body.mesh, node);
    body.margin = selector_margin(body.mesh);
    vertices += Index(body.mesh.vertices.size());
    bodies.push_back(std::move(body));
  }
  return bodies;
}

Index body_named(const Node& name, std::span<const PlacedBody> bodies) {
  std::vector<std::string> known;
  for (const PlacedBody& body : bodies) {
    if (body.name == name.text) return Index(known.size());
    known.push_back(body.name);
  }
  name.fail(no_such("body", name.text, known));
}

Mesh read_named_mesh(const Node& path, const std::filesystem::path& folder, Notes& notes,
                     Mesh (*read)(const std::filesystem::path&, Notes&)) {
  // A scene that was written on Windows may separate its folders with backslashes.
  std::string name = path.text;
  std::error_code ignored;
  if (!std::filesystem::exists(folder / name, ignored)) std::ranges::replace(name, '\\', '/');
  try {
    return read(folder / name, notes);
  } catch (const InputError& error) {
    path.fail(error.what());
  }
}

}  // namespace lissom::scene
