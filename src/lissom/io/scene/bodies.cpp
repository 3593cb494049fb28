#include "lissom/io/scene/bodies.hpp"

#include <fmt/format.h>

#include <numbers>
#include <utility>

#include "lissom/geometry/box.hpp"
#include "lissom/geometry/sheet.hpp"
#include "lissom/geometry/surface.hpp"
#include "lissom/io/mesh/array_mesh.hpp"
#include "lissom/io/mesh/read_mesh.hpp"
#include "lissom/io/mesh/text.hpp"
#include "lissom/io/scene/arrays.hpp"
#include "lissom/io/scene/build.hpp"
#include "lissom/io/scene/hints.hpp"

namespace lissom::scene {
namespace {

void refuse_too_many(const Node& node, double tets) {
  if (tets <= max_scene_tets) return;
  node.fail("this brings the scene to {:.0f} tets, but the limit is {:.0f}; use a coarser mesh", tets,
            max_scene_tets);
}

void refuse_too_fine(const Node& cells) {
  const double triangles = 2 * cells.children[0].number() * cells.children[1].number();
  if (triangles <= max_sheet_triangles) return;
  cells.fail("this makes {:.0f} triangles, but the limit is {:.0f}; use fewer cells", triangles,
             max_sheet_triangles);
}

/// Holds all boxes and sheets to their limits before any is made, and counts the boxes' tets.
double count_box_tets(const Node& bodies) {
  double tets = 0;
  for (const Node& body : bodies.children) {
    if (body.find("mesh") == nullptr) continue;
    if (const Node* sheet = body["mesh"].find("sheet")) refuse_too_fine((*sheet)["cells"]);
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

/// Wraps a sheet of this length round the z axis, with its front outward.
void wrap(Mesh& sheet, double length, const Node& key) {
  const double radius = key.number(), round = 2 * std::numbers::pi * radius;
  if (length >= round) {
    key.fail("the sheet is {:g} long and the way round is {:g}, so its ends would meet; shorten it", length,
             round);
  }
  for (Vec3& point : sheet.vertices)
    point = {radius * std::cos(point.x / radius), radius * std::sin(point.x / radius), point.y};
}

Mesh sheet_of(const Node& sheet, Body::Kind kind) {
  if (kind == Body::Kind::solid)
    sheet.fail("a sheet has no volume, so it cannot be a solid; give the body 'kind: film', or use a box");
  const std::vector<Node>&size = sheet["size"].children, &cells = sheet["cells"].children;
  Mesh mesh = make_sheet({size[0].number(), size[1].number()}, {cells[0].integer(), cells[1].integer()});
  if (const Node* radius = sheet.find("radius")) wrap(mesh, size[0].number(), *radius);
  return mesh;
}

bool is_flat(const Mesh& mesh, const Tet& tet) {
  const double volume = signed_volume(mesh.vertices, tet);
  return volume <= 0 || !std::isnormal(volume);
}

bool is_flat(const Mesh& mesh, const Triangle& face) {
  return !std::isnormal(squared_norm(area_vector(mesh.vertices, face)));
}

void refuse_flat(const Mesh& mesh, const Node& body) {
  const auto refuse = [&](std::string_view measure, double value) {
    body.fail(
        "at scale {:g} and translate {} a {} rounds to {:g}; bring the body nearer to the origin and to unit "
        "size",
        body["scale"].number(), shown(body["translate"].vector()), measure, value);
  };
  for (const Tet& tet : mesh.tets) {
    if (is_flat(mesh, tet)) refuse("tet's volume", signed_volume(mesh.vertices, tet));
  }
  for (const Triangle& face : mesh.triangles) {
    if (is_flat(mesh, face)) refuse("face's area", norm(area_vector(mesh.vertices, face)));
  }
}

double shortest_edge(const Field& points, std::span<const Index> corners) {
  double square = forever;
  for (std::size_t a = 0; a < corners.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b)
      square = std::min(square, squared_norm(points[corners[a]] - points[corners[b]]));
  }
  return std::sqrt(square);
}

/// A millionth of the body's distance from the origin or of its size, which covers coordinates that were
/// stored in float32 or with seven digits. A hundredth of a typical element's shortest edge caps it, so that
/// it takes in no neighbour in a thin body or in one far from the origin.
double selector_margin(const Mesh& mesh) {
  const Bounds bounds = bounds_of(mesh.vertices);
  const double reach = std::max({norm(bounds.min), norm(bounds.max), norm(bounds.size())});
  double sum = 0;
  for (const Tet& tet : mesh.tets) sum += shortest_edge(mesh.vertices, tet);
  for (const Triangle& triangle : mesh.triangles) sum += shortest_edge(mesh.vertices, triangle);
  return std::min(1e-6 * reach, 0.01 * sum / double(mesh.tets.size() + mesh.triangles.size()));
}

MeshOptions mesh_options(const Node& mesh, Body::Kind kind) {
  if (kind == Body::Kind::rigid) return rigid_shape;
  MeshOptions options{.use = kind == Body::Kind::film ? MeshOptions::Use::film : MeshOptions::Use::solid};
  if (const Node* weld = mesh.find("weld"); weld != nullptr && kind == Body::Kind::film)
    options.welding = choice_of<Welding>(*weld);
  if (const Node* constraints = mesh.find("constraints"))
    options.constraints = choice_of<Constraints>(*constraints);
  return options;
}

BodyMesh shape_of(const Node& mesh, Body::Kind kind, const std::filesystem::path& folder, Notes& notes) {
  if (const Node* sheet = mesh.find("sheet")) return {sheet_of(*sheet, kind)};
  if (const Node* path = mesh.find("path"))
    return read_named_mesh(*path, folder, mesh_options(mesh, kind), notes);
  const Node* elements = mesh.find("elements");
  if (elements == nullptr) return {box_of(mesh["box"])};
  if (kind == Body::Kind::solid && elements->array->shape[1] == 3)
    elements->fail("a solid needs tets, but these are triangles; mesh its volume, or give it 'kind: film'");
  return given_mesh(mesh, mesh_options(mesh, kind), notes);
}

void refuse_unwelded_rows(const Node& array, const PlacedBody& body) {
  const std::vector<Index>& numbers = body.details.welded_numbers;
  if (array.array->shape[0] != numbers.size() || numbers.size() == body.mesh.vertices.size()) return;
  std::vector<std::int64_t> repeats;
  std::vector<bool> is_taken(numbers.size());
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    if (is_taken[numbers[row]]) repeats.push_back(std::int64_t(row));
    is_taken[numbers[row]] = true;
  }
  array.fail(
      "its {} rows are for the mesh as it is given, but {} of those vertices were joined to others; leave "
      "out their rows ({}), or keep them apart with '{}: none' in the mesh",
      numbers.size(), repeats.size(), mesh_io::listed(repeats),
      body.mesh.tets.empty() ? "weld" : "constraints");
}

void add_markers(const Node& selectors, PlacedBody& body) {
  for (const Node& selector : selectors.children) {
    const Node *points = selector.find("points"), *owner = selector.find("body");
    if (points == nullptr || owner == nullptr || owner->text != body.name) continue;
    if (body.kind != Body::Kind::rigid) {
      points->fail(
          "only a rigid body can be marked anywhere, and '{}' is not rigid; pick its vertices with a box or "
          "a sphere",
          body.name);
    }
    body.markers.emplace_back(selector.key, collected(points->children, &Node::vector));
  }
}

/// Keeps what a group has on the surface. `renumbered` is -1 for an inner vertex.
void keep_surface(MeshGroup& group, std::span<const Index> renumbered) {
  const auto is_inner = [&](Index vertex) { return renumbered[vertex] < 0; };
  group.tets.clear();
  std::erase_if(group.vertices, is_inner);
  std::erase_if(group.triangles, [&](const Triangle& face) { return std::ranges::any_of(face, is_inner); });
  for (Index& vertex : group.vertices) vertex = renumbered[vertex];
  for (Triangle& face : group.triangles) {
    for (Index& corner : face) corner = renumbered[corner];
  }
}

std::string name_of(const Node& bodies, std::size_t index) {
  if (const Node* name = bodies.children[index].find("name")) return name->text;
  std::string name = bodies.children.size() == 1 ? "body" : fmt::format("body_{}", index);
  for (const Node& other : bodies.children) {
    const Node* taken = other.find("name");
    if (taken != nullptr && taken->text == name)
      taken->fail("'{}' is also the default name of body {}; give that one a name", name, index);
  }
  return name;
}

}  // namespace

const MeshGroup* PlacedBody::group(std::string_view group_name) const {
  const auto found = std::ranges::find(mesh.groups, group_name, &MeshGroup::name);
  return found == mesh.groups.end() ? nullptr : &*found;
}

Mat3 attitude_of(const Node& entry) {
  const Node* rotate = entry.find("rotate");
  if (rotate == nullptr) return Mat3::identity();
  const double degrees = std::fmod((*rotate)["degrees"].number(), 360);
  return rotation((*rotate)["axis"].direction(), degrees * std::numbers::pi / 180);
}

Pose placement_of(const Node& entry) { return {attitude_of(entry), entry["translate"].vector()}; }

void place(Field& points, const Node& entry) {
  const double scale = entry["scale"].number();
  const Pose pose = placement_of(entry);
  for (Vec3& point : points) point = pose(scale * point);
}

void place_surface(Mesh& mesh, const Node& entry) {
  place(mesh.vertices, entry);
  const double size = squared_norm(bounds_of(mesh.vertices).size());
  if (!std::isnormal(size * size)) {
    entry.fail("placed, its size comes to {:g}; bring it nearer to the origin and to unit size",
               std::sqrt(size));
  }
}

Mesh surface_of(Mesh mesh) {
  if (mesh.tets.empty()) return mesh;
  const auto count = Index(mesh.vertices.size());
  Mesh surface{.triangles = boundary_faces(mesh.tets, count), .groups = std::move(mesh.groups)};
  std::vector<Index> renumbered(count, -1);
  for (const Index vertex : vertices_of(surface.triangles, count)) {
    renumbered[vertex] = Index(surface.vertices.size());
    surface.vertices.push_back(mesh.vertices[vertex]);
  }
  for (Triangle& triangle : surface.triangles) {
    for (Index& corner : triangle) corner = renumbered[corner];
  }
  for (MeshGroup& group : surface.groups) keep_surface(group, renumbered);
  return surface;
}

std::string leak_note(const Node& entry, const Mesh& surface) {
  const Node* path = entry.find("path");
  const EdgeCensus edges = count_edges(surface.triangles);
  return fmt::format(
      "{}: the surface {} is not closed ({}), so its inside is taken from the winding number, which is "
      "approximate near the leaks",
      (path != nullptr ? *path : entry).origin.text(),
      path != nullptr ? path->shown() : "of " + entry.label(),
      edges.open > 0 ? fmt::format("{} open edges", edges.open)
                     : fmt::format("{} edges with an odd number of faces", edges.odd));
}

std::vector<PlacedBody> place_bodies(const Node& root, Form form, const std::filesystem::path& folder,
                                     Notes& notes) {
  const Node& list = root["bodies"];
  double tets = count_box_tets(list);
  FileSizes files;
  refuse_beyond_memory(root, files);
  std::vector<PlacedBody> bodies;
  Index vertices = 0;
  for (const Node& node : list.children) {
    PlacedBody body{.node = &node, .name = name_of(list, bodies.size()), .first_vertex = vertices};
    body.kind = choice_of<Body::Kind>(node["kind"]);
    const Node* mesh = node.find("mesh");
    BodyMesh shape =
        mesh != nullptr ? shape_of(*mesh, body.kind, folder, notes) : BodyMesh{inertia_box(node)};
    body.mesh = body.kind == Body::Kind::solid ? std::move(shape.mesh) : surface_of(std::move(shape.mesh));
    body.details = std::move(shape.details);
    if (const Node* path = mesh != nullptr ? mesh->find("path") : nullptr) {
      tets += double(body.mesh.tets.size());
      refuse_too_many(*path, tets);
      if (files.emplace(path->text, body.mesh.tets.size() + body.mesh.triangles.size()).second)
        refuse_beyond_memory(root, files);
    }
    if (body.kind == Body::Kind::solid) {
      place(body.mesh.vertices, node);
      Field middles = collected(body.mesh.curved, &CurvedEdge::middle);
      place(middles, node);
      for (std::size_t i = 0; i < middles.size(); ++i) body.mesh.curved[i].middle = middles[i];
    } else {
      place_surface(body.mesh, node);
    }
    if (body.kind != Body::Kind::rigid) refuse_flat(body.mesh, node);
    if (body.kind == Body::Kind::solid) choose_order(root, form, body, notes);
    body.margin = selector_margin(body.mesh);
    add_markers(root["selectors"], body);
    vertices += Index(body.mesh.vertices.size() + body.edges.size());
    for (const auto& [selector, places] : body.markers) vertices += Index(places.size());
    bodies.push_back(std::move(body));
  }
  return bodies;
}

void reshape_bodies(std::span<PlacedBody> bodies) {
  for (PlacedBody& body : bodies) {
    std::optional<Field> rest = vertex_values(body, "rest_positions");
    if (!rest) continue;
    Mesh& mesh = body.mesh;
    body.drawn = mesh.vertices;
    move_vertices(mesh, std::move(*rest));
    const Node& node = (*body.node)["rest_positions"];
    for (const Tet& tet : mesh.tets) {
      if (!is_flat(mesh, tet)) continue;
      node.fail("they give tet {} the volume {:g}; keep every tet the right way out", &tet - mesh.tets.data(),
                signed_volume(mesh.vertices, tet));
    }
    for (const Triangle& face : mesh.triangles) {
      if (is_flat(mesh, face))
        node.fail("they leave triangle {} without an area", &face - mesh.triangles.data());
    }
  }
}

std::optional<Field> vertex_values(const PlacedBody& body, std::string_view key) {
  const Node* node = body.node->find(key);
  if (node == nullptr || !node->is_array()) return std::nullopt;
  if (body.kind == Body::Kind::rigid)
    node->fail("a rigid body moves as one; give its translate, rotate, velocity and angular_velocity");
  refuse_unwelded_rows(*node, body);
  expect_rows(*node, body.mesh.vertices.size(), fmt::format("vertex of body '{}'", body.name));
  return points_of(*node);
}

BodyMesh given_mesh(const Node& entry, const MeshOptions& options, Notes& notes) {
  const Field vertices = points_of(entry["vertices"]);
  const Node& elements = entry["elements"];
  if (const std::size_t width = elements.array->shape[1]; width > 4 && width < 10)
    elements.fail("it has {} columns; give 3 for triangles, 4 for tets or 10 for quadratic tets", width);
  const std::vector<Index> corners = indices_of(elements, vertices.size());
  Notes mends;
  BodyMesh mesh = blaming(
      entry, [&] { return mesh_from_arrays(vertices, corners, elements.array->shape[1], options, mends); });
  for (const std::string& remedy : mends) notes.push_back(entry.label() + ": " + remedy);
  return mesh;
}

Index body_named(const Node& name, std::span<const PlacedBody> bodies) {
  const auto found = std::ranges::find(bodies, name.text, &PlacedBody::name);
  if (found == bodies.end()) name.fail(no_such("body", name.text, collected(bodies, &PlacedBody::name)));
  return Index(found - bodies.begin());
}

std::filesystem::path named_file(const Node& path, const std::filesystem::path& folder) {
  // A scene that was written on Windows may separate its folders with backslashes.
  std::string name = path.text;
  std::error_code ignored;
  if (!std::filesystem::exists(folder / name, ignored)) std::ranges::replace(name, '\\', '/');
  return folder / name;
}

BodyMesh read_named_mesh(const Node& path, const std::filesystem::path& folder, const MeshOptions& options,
                         Notes& notes) {
  return blaming(path, [&] { return read_body(named_file(path, folder), options, notes); });
}

}  // namespace lissom::scene
