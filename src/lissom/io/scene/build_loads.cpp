#include <fmt/format.h>

#include <numeric>
#include <set>

#include "lissom/io/scene/build.hpp"
#include "lissom/io/scene/check_document.hpp"
#include "lissom/model/given_mesh.hpp"
#include "lissom/model/load_shares.hpp"

namespace lissom::scene {
namespace {

/// Where a load acts: a selector, a body, or the part of a body that a selector picks.
struct Target {
  const Selector* selector = nullptr;
  IndexRange bodies;
};

Target target_of(const Node& entry, const Site& site) {
  const Node* selector = entry.find("selector");
  const Node* body = entry.find("body");
  if (selector == nullptr && body == nullptr) entry.fail("it needs a selector or a body to act on");
  Target target{.bodies = {0, Index(site.bodies.size())}};
  if (selector != nullptr) target.selector = &selector_named(*selector, site.selectors);
  if (body != nullptr) {
    const Index index = body_named(*body, site.bodies);
    target.bodies = {index, index + 1};
  }
  return target;
}

PointLoad point_load_of(const Node& entry, const Target& target, const Model& model) {
  PointLoad load{.origin = entry.origin.text(), .until = release_time(entry)};
  if (const Node* mass = entry.find("mass")) load.mass = mass->number();
  const IndexRange range{model.bodies[target.bodies.begin].vertices.begin,
                         model.bodies[target.bodies.end - 1].vertices.end};
  if (target.selector != nullptr) {
    std::ranges::copy_if(target.selector->vertices(), std::back_inserter(load.vertices),
                         [&](Index vertex) { return range.contains(vertex); });
    if (load.vertices.empty())
      entry.fail("the selector {} picks no vertex of body {}", entry["selector"].shown(),
                 entry["body"].shown());
    spread_over_cells(model, load);
  } else if (const auto rigid = std::ranges::find(model.rigids, target.bodies.begin, &Rigid::body);
             rigid != model.rigids.end()) {
    load.vertices = {rigid->center()};
    load.shares = {1};
  } else {
    spread_by_mass(model, model.bodies[target.bodies.begin], load);
  }
  if (const Node* force = entry.find("force"))
    std::ranges::transform(force->children, load.force.begin(), expression_of);
  return load;
}

Triangle sorted(Triangle triangle, Index shift = 0) {
  std::ranges::sort(triangle);
  return {triangle[0] + shift, triangle[1] + shift, triangle[2] + shift};
}

/// The boundary faces of one body that a pressure acts on.
std::vector<Triangle> pressed_faces(const Node& entry, const Selector* selector, const PlacedBody& body,
                                    std::span<const Triangle> boundary, Notes& notes) {
  if (selector == nullptr) return {boundary.begin(), boundary.end()};
  std::vector<Triangle> faces;
  const MeshGroup* group = selector->group_in(body);
  if (group == nullptr || group->triangles.empty()) {
    const auto is_picked = [&](Index vertex) {
      return std::ranges::binary_search(selector->vertices(), vertex);
    };
    std::ranges::copy_if(boundary, std::back_inserter(faces),
                         [&](const Triangle& face) { return std::ranges::all_of(face, is_picked); });
    return faces;
  }
  if (std::ranges::count(body.details.sided_groups, group->name) > 0) {
    const Index first = body.first_vertex;
    for (const auto& [a, b, c] : group->triangles) faces.push_back({first + a, first + b, first + c});
    return faces;
  }
  std::set<Triangle> named;
  for (const Triangle& triangle : group->triangles) named.insert(sorted(triangle, body.first_vertex));
  std::ranges::copy_if(boundary, std::back_inserter(faces),
                       [&](const Triangle& face) { return named.contains(sorted(face)); });
  if (faces.size() < named.size()) {
    notes.push_back(
        fmt::format("{}: {} of the {} triangles of group {} are not on the boundary, and take no pressure",
                    entry.label(), named.size() - faces.size(), named.size(), in_quotes(group->name)));
  }
  return faces;
}

}  // namespace

std::vector<Triangle> Site::faces_of(const Node& entry, std::string_view what) const {
  const Target target = target_of(entry, *this);
  std::vector<Triangle> faces;
  for (Index body = target.bodies.begin; body < target.bodies.end; ++body) {
    std::ranges::copy(pressed_faces(entry, target.selector, bodies[body],
                                    given_faces(scene.model, scene.model.bodies[body]), scene.notes),
                      std::back_inserter(faces));
  }
  if (!faces.empty()) return faces;
  entry.fail(
      "the selector {} picks no boundary face{}, so {} has nothing to act on; it must hold all three corners "
      "of a face",
      entry["selector"].shown(), entry.find("body") != nullptr ? " of body " + entry["body"].shown() : "",
      what);
}

void build_loads(const Site& site) {
  for (const Node& entry : site.root["loads"].children) {
    if (entry.find("pressure") != nullptr) continue;
    const Target target = target_of(entry, site);
    if (entry.find("mass") == nullptr && entry.find("force") == nullptr)
      entry.fail("it needs a mass, a force or a pressure");
    site.scene.model.point_loads.push_back(point_load_of(entry, target, site.scene.model));
  }
}

}  // namespace lissom::scene
