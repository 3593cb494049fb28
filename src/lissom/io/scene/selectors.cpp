#include "lissom/io/scene/selectors.hpp"

#include <fmt/format.h>

#include <set>

#include "lissom/geometry/closure.hpp"
#include "lissom/geometry/inside.hpp"
#include "lissom/geometry/surface.hpp"
#include "lissom/io/scene/arrays.hpp"
#include "lissom/io/scene/hints.hpp"
#include "lissom/math/disjoint_sets.hpp"

namespace lissom::scene {
namespace {

std::vector<Index> indices_where(const auto& items, const auto& test) {
  std::vector<Index> indices;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (test(items[i])) indices.push_back(Index(i));
  }
  return indices;
}

Bounds box_bounds(const Node& box) {
  const Bounds bounds{box["min"].vector(), box["max"].vector()};
  for (int axis = 0; axis < 3; ++axis) {
    if (bounds.min[axis] <= bounds.max[axis]) continue;
    box.fail("min {} lies above max {} in {}; swap the two values", shown(bounds.min), shown(bounds.max),
             "xyz"[axis]);
  }
  return bounds;
}

/// The vertices of these bodies' meshes in order: as they are, or as they were given before any weld.
std::vector<Index> numbered_vertices(std::span<const PlacedBody> bodies, bool as_given) {
  std::vector<Index> numbered;
  for (const PlacedBody& body : bodies) {
    if (as_given && !body.details.welded_numbers.empty()) {
      for (const Index vertex : body.details.welded_numbers) numbered.push_back(body.first_vertex + vertex);
      continue;
    }
    for (Index vertex = 0; vertex < Index(body.mesh.vertices.size()) - body.copies; ++vertex)
      numbered.push_back(body.first_vertex + vertex);
  }
  return numbered;
}

/// Numbers may come from the file or from the scene's arrays, so where the two differ the selector must say.
std::set<Index> listed_vertices(const Node& selector, std::span<const PlacedBody> bodies) {
  const Node &indices = selector["indices"], *numbering = selector.find("numbering");
  const std::vector<Index> welded = numbered_vertices(bodies, false);
  const std::vector<Index> numbered =
      numbering != nullptr && numbering->text == "welded" ? welded : numbered_vertices(bodies, true);
  std::set<Index> picked;
  for (const Index index : indices_of(indices, numbered.size())) {
    if (numbering == nullptr && (index >= std::ssize(welded) || welded[index] != numbered[index])) {
      indices.fail(
          "{} is not the same vertex before and after the mesh's repeated or tied vertices were joined; give "
          "the selector 'numbering: given' to count as the file or the arrays do, or 'numbering: welded' to "
          "count as the scene's rest_positions do",
          index);
    }
    picked.insert(numbered[index]);
  }
  return picked;
}

/// The vertices that `indices` number through these bodies' meshes, and the copies that seams made of them.
std::vector<Index> indexed_vertices(const Node& selector, std::span<const PlacedBody> bodies) {
  std::set<Index> picked = listed_vertices(selector, bodies);
  for (const PlacedBody& body : bodies) {
    const Field& points = body.mesh.vertices;
    for (auto copy = points.end() - body.copies; copy != points.end(); ++copy) {
      if (picked.contains(body.first_vertex + Index(std::ranges::find(points, *copy) - points.begin())))
        picked.insert(body.first_vertex + Index(copy - points.begin()));
    }
  }
  return {picked.begin(), picked.end()};
}

Mesh enclosing_surface(Mesh mesh, const Node& selector, Notes& notes) {
  const Node& path = selector["path"];
  if (!mesh.tets.empty()) mesh.triangles = boundary_faces(mesh.tets, Index(mesh.vertices.size()));
  mesh.tets.clear();
  const Closure closure = closure_of(mesh.vertices, mesh.triangles);
  if (closure == Closure::sheet) {
    path.fail(
        "the surface {} has {} open edges and surrounds nothing, so it has no inside; close it, or use a box "
        "or a sphere",
        path.shown(), count_edges(mesh.triangles).open);
  }
  if (closure != Closure::closed) notes.push_back(leak_note(selector, mesh));
  return mesh;
}

/// How far along an axis each vertex may lie off a flat face and still belong to it: a tenth of the mean
/// extent of its elements. Meshers that round a sharp edge stay within that, and the next layer does not.
std::vector<double> slack_along(int axis, const PlacedBody& body) {
  const Field& points = body.mesh.vertices;
  std::vector<double> slack(points.size()), counts(points.size());
  const auto add = [&](std::span<const Index> corners) {
    double low = forever, high = -forever;
    for (const Index corner : corners) {
      low = std::min(low, points[corner][axis]);
      high = std::max(high, points[corner][axis]);
    }
    for (const Index corner : corners) {
      slack[corner] += high - low;
      counts[corner] += 1;
    }
  };
  for (const Tet& tet : body.mesh.tets) add(tet);
  for (const Triangle& triangle : body.mesh.triangles) add(triangle);
  for (std::size_t i = 0; i < slack.size(); ++i)
    slack[i] = std::max(body.margin, 0.1 * slack[i] / std::max(counts[i], 1.0));
  return slack;
}

}  // namespace

Selector::Selector(const Node& node, const Node& root, std::span<const PlacedBody> bodies,
                   const std::filesystem::path& folder, Notes& notes)
    : node_(&node) {
  if (const Node* body = node.find("body")) {
    bodies = bodies.subspan(body_named(*body, bodies), 1);
    only_body_ = body->text;
  }
  if (const Node* points = node.find("points"); points != nullptr && only_body_.empty())
    points->fail("points mark a rigid body; name it with the key 'body'");
  if (const Node* numbering = node.find("numbering"); numbering != nullptr && node.find("indices") == nullptr)
    numbering->fail("it says how indices count, and the selector has none; remove it");
  if (node.find("indices") != nullptr) {
    vertices_ = indexed_vertices(node, bodies);
  } else if (const Node* side = node.find("side")) {
    pick_side(side->text, bodies);
  } else if (const Node* point = node.find("cavity")) {
    pick_cavity(*point, bodies);
  } else {
    read_shape(root, folder, notes);
    for (const PlacedBody& body : bodies) pick_from(body);
    if (vertices_.empty()) fail_empty(bodies);
    if (node.find("box") != nullptr) note_near_misses(bodies, notes);
  }
  add_edge_nodes(bodies);
}

void Selector::add_edge_nodes(std::span<const PlacedBody> bodies) {
  const auto count = std::ssize(vertices_);
  for (const PlacedBody& body : bodies) {
    const auto is_picked = [&](Index end) {
      return std::binary_search(vertices_.begin(), vertices_.begin() + count, body.first_vertex + end);
    };
    for (std::size_t i = 0; i < body.edges.size(); ++i) {
      if (std::ranges::all_of(body.edges[i].ends, is_picked))
        vertices_.push_back(body.first_vertex + Index(body.mesh.vertices.size() + i));
    }
  }
  std::inplace_merge(vertices_.begin(), vertices_.begin() + count, vertices_.end());
}

void Selector::pick_side(const std::string& side, std::span<const PlacedBody> bodies) {
  const int axis = side[1] - 'x';
  const double sign = side[0] == '-' ? -1 : 1;
  double furthest = -forever;
  for (const PlacedBody& body : bodies) {
    for (const Vec3& point : body.mesh.vertices) furthest = std::max(furthest, sign * point[axis]);
  }
  for (const PlacedBody& body : bodies) {
    const std::vector<double> slack = slack_along(axis, body);
    for (Index vertex = 0; vertex < Index(slack.size()); ++vertex) {
      if (furthest - sign * body.mesh.vertices[vertex][axis] <= slack[vertex])
        vertices_.push_back(body.first_vertex + vertex);
    }
  }
}

// A solid's faces are wound out of its material, so the wall of a chamber has a negative volume.
void Selector::pick_cavity(const Node& point, std::span<const PlacedBody> bodies) {
  double least = forever;
  for (const PlacedBody& body : bodies) {
    const Mesh& mesh = body.mesh;
    const auto count = Index(mesh.vertices.size());
    const std::vector<Triangle> faces = mesh.tets.empty() ? mesh.triangles : boundary_faces(mesh.tets, count);
    DisjointSets sets(count);
    for (const auto& [a, b, c] : faces) sets.join(a, b), sets.join(a, c);
    std::vector<Index> shell_of;
    std::vector<std::vector<Triangle>> shells(sets.label(shell_of));
    for (const Triangle& face : faces) shells[shell_of[face[0]]].push_back(face);
    for (const std::vector<Triangle>& shell : shells) {
      if (shell.empty() || count_edges(shell).odd > 0) continue;
      const double volume = (body.kind == Body::Kind::film ? 1 : -1) * enclosed_volume(mesh.vertices, shell);
      if (!(volume > 0 && volume < least) || !Enclosure(mesh.vertices, shell).contains(point.vector(), 0))
        continue;
      least = volume;
      vertices_ = vertices_of(shell, count);
      for (Index& vertex : vertices_) vertex += body.first_vertex;
    }
  }
  if (vertices_.empty()) {
    point.fail(
        "{} lies in no closed chamber or film, once the bodies are placed; move it into one, and close any "
        "channel that leads out of that",
        shown(point.vector()));
  }
}

// Only a box that has picked a flat face of a solid is in doubt: any other passes close to some vertex.
void Selector::note_near_misses(std::span<const PlacedBody> bodies, Notes& notes) const {
  for (const PlacedBody& body : bodies) {
    if (body.kind != Body::Kind::solid) continue;
    const Field& points = body.mesh.vertices;
    const std::vector<Index> picked = inside(points, body.margin);
    Bounds face;
    for (const Index vertex : picked) face.include(points[vertex]);
    const auto is_flat = [&](int axis) { return face.size()[axis] <= 2 * body.margin; };
    if (picked.empty() || int(is_flat(0)) + int(is_flat(1)) + int(is_flat(2)) != 1) continue;
    const int axis = is_flat(0) ? 0 : is_flat(1) ? 1 : 2;
    const std::vector<double> slack = slack_along(axis, body);
    Field flattened = points;
    for (Vec3& point : flattened) point[axis] = points[picked[0]][axis];
    int missed = 0;
    double worst = 0;
    for (const Index vertex : inside(flattened, body.margin)) {
      const double off = std::abs(points[vertex][axis] - flattened[vertex][axis]);
      if (off > slack[vertex] || std::ranges::binary_search(picked, vertex)) continue;
      ++missed;
      worst = std::max(worst, off);
    }
    if (missed == 0) continue;
    notes.push_back(fmt::format(
        "{} picks a flat face of body '{}', but leaves out {} that {} up to {:.2g} off it; if that is not "
        "meant, widen the box in {}, or pick the face with the key 'side'",
        node_->label(), body.name, missed == 1 ? "a vertex" : fmt::format("{} vertices", missed),
        missed == 1 ? "lies" : "lie", worst, "xyz"[axis]));
  }
}

void Selector::pick_from(const PlacedBody& body) {
  const MeshGroup* group = group_in(body);
  for (const Index vertex : group != nullptr ? group->vertices : inside(body.mesh.vertices, body.margin)) {
    vertices_.push_back(body.first_vertex + vertex);
  }
  Index marker = body.first_vertex + Index(body.mesh.vertices.size());
  for (const auto& [selector, places] : body.markers) {
    for (const Index end = marker + Index(places.size()); marker < end; ++marker) {
      if (selector == name()) vertices_.push_back(marker);
    }
  }
}

void Selector::read_shape(const Node& root, const std::filesystem::path& folder, Notes& notes) {
  if (const Node* box = node_->find("box")) bounds_ = box_bounds(*box);
  if (const Node* sphere = node_->find("sphere")) {
    const Vec3 center = (*sphere)["center"].vector();
    const Vec3 half = (*sphere)["radius"].number() * Vec3{1, 1, 1};
    bounds_ = {center - half, center + half};
  }
  if (const Node* path = node_->find("path")) {
    Mesh mesh = read_named_mesh(*path, folder, rigid_shape, notes).mesh;
    bounds_ = bounds_of(mesh.vertices);
    if (root["selector_classification"]["mode"].text == "exact")
      surface_ = enclosing_surface(std::move(mesh), *node_, notes);
  }
}

std::vector<Index> Selector::inside(std::span<const Vec3> points, double margin) const {
  const bool is_whole_body = node_->children.size() == 1 && !only_body_.empty();
  if (is_whole_body) return indices_where(points, [](const Vec3&) { return true; });
  if (!surface_.triangles.empty()) return points_inside(surface_, points, margin);
  if (const Node* sphere = node_->find("sphere")) {
    const Vec3 center = (*sphere)["center"].vector();
    const double reach = (*sphere)["radius"].number() + margin;
    return indices_where(points, [&](const Vec3& point) { return norm(point - center) <= reach; });
  }
  // A group or a marker has no shape: its bounds are empty and hold nothing.
  return indices_where(points, [&](const Vec3& point) {
    const Vec3 below = bounds_.min - point, above = point - bounds_.max;
    return std::max({below.x, below.y, below.z, above.x, above.y, above.z}) <= margin;
  });
}

void Selector::fail_empty(std::span<const PlacedBody> bodies) const {
  Bounds reached;
  std::vector<std::string> groups;
  std::string hint;
  bool is_rigid = true;
  for (const PlacedBody& body : bodies) {
    is_rigid = is_rigid && body.kind == Body::Kind::rigid;
    for (const Vec3& vertex : body.mesh.vertices) reached.include(vertex);
    std::ranges::copy(body.group_names(), std::back_inserter(groups));
    if (hint.empty()) hint = body.group_hint();
  }
  const Node* group = node_->find("group");
  if (group != nullptr && std::ranges::count(groups, group->text) == 0)
    group->fail(no_such("mesh group", group->text, groups) + hint);
  if (group != nullptr) group->fail("the group {} holds no vertex of the body", group->shown());
  node_->fail(
      "it picks no vertex: it spans {} to {}, and {} {} to {} once placed; move or enlarge it, and check its "
      "units{}",
      shown(bounds_.min), shown(bounds_.max),
      only_body_.empty() ? "the bodies span" : fmt::format("body '{}' spans", only_body_), shown(reached.min),
      shown(reached.max), is_rigid ? "; or mark any place of a rigid body with 'body' and 'points'" : "");
}

const MeshGroup* Selector::group_in(const PlacedBody& body) const {
  const Node* group = node_->find("group");
  return group != nullptr && reaches(body) ? body.group(group->text) : nullptr;
}

std::vector<Index> Selector::tets_in(const PlacedBody& body) const {
  if (!reaches(body)) return {};
  if (const MeshGroup* group = group_in(body)) return group->tets;
  if (node_->find("indices") != nullptr) {
    const auto is_picked = [&](Index corner) {
      return std::ranges::binary_search(vertices_, body.first_vertex + corner);
    };
    return indices_where(body.mesh.tets, [&](const Tet& tet) { return std::ranges::all_of(tet, is_picked); });
  }
  const Field& points = body.drawn.empty() ? body.mesh.vertices : body.drawn;
  Field centers;
  centers.reserve(body.mesh.tets.size());
  for (const Tet& tet : body.mesh.tets)
    centers.push_back(0.25 * (points[tet[0]] + points[tet[1]] + points[tet[2]] + points[tet[3]]));
  return inside(centers, body.margin);
}

std::vector<Selector> make_selectors(const Node& root, std::span<const PlacedBody> bodies,
                                     const std::filesystem::path& folder, Notes& notes) {
  std::vector<Selector> selectors;
  for (const Node& node : root["selectors"].children)
    selectors.emplace_back(node, root, bodies, folder, notes);
  return selectors;
}

const Selector& selector_named(const Node& name, std::span<const Selector> selectors) {
  const auto found = std::ranges::find(selectors, name.text, &Selector::name);
  if (found != selectors.end()) return *found;
  name.fail(no_such("selector", name.text, collected(selectors, &Selector::name)));
}

}  // namespace lissom::scene
