#include <fmt/format.h>

#include <map>
#include <set>

#include "lissom/io/scene/build.hpp"
#include "lissom/io/scene/check_document.hpp"
#include "lissom/io/scene/idle_keys.hpp"
#include "lissom/math/decompose.hpp"
#include "lissom/model/given_mesh.hpp"

namespace lissom::scene {
namespace {

Fixture fixture_of(const Node& entry, const Selector& selector, double dt) {
  Fixture fixture{.name = selector.name(),
                  .origin = entry.origin.text(),
                  .vertices = selector.vertices(),
                  .is_velocity = entry["mode"].text == "velocity",
                  .until = release_time(entry)};
  const Node& components = entry["components"];
  if (std::ranges::all_of(components.children, &Node::is_null))
    components.fail("all three are null, so the fixture holds nothing; give 0 for each axis to hold");
  for (int axis = 0; axis < 3; ++axis) {
    if (!components.children[axis].is_null())
      fixture.components[axis] = expression_of(components.children[axis]);
    if (components.children[axis].is_array()) fixture.kept_for[axis] = dt;
  }
  if (const Node* rotate = entry.find("rotate")) fixture.rotation = turn_of(*rotate);
  return fixture;
}

/// The rigid that it leaves nothing but a slide along one axis, or null.
const Rigid* sliding_rigid(const Fixture& fixture, const Model& model) {
  if (std::ranges::count(fixture.components, true, &std::optional<Expression>::has_value) != 2)
    return nullptr;
  const auto rigid = std::ranges::find_if(
      model.rigids, [&](const Rigid& one) { return std::ranges::includes(one.embedded, fixture.vertices); });
  if (rigid == model.rigids.end()) return nullptr;
  const Vec3 spread =
      eigenvalues(point_moments(model.rest, std::vector(model.rest.size(), 1.0), fixture.vertices).spread);
  return spread.x > 1e-8 * spread.z ? &*rigid : nullptr;
}

/// A wheel surrounds the line that it turns about, and goes on along the ground. A finger on a wrist does
/// not.
bool is_mount(const Node& entry, const Fixture& fixture, Scene& scene) {
  const Model& model = scene.model;
  const Node& axes = entry["axes"];
  if (!fixture.rotation || std::ranges::all_of(fixture.components, &std::optional<Expression>::has_value)) {
    IdleKeys().add(entry, {"axes"}).note("without both a free axis and rotate", scene.notes);
    return false;
  }
  const Rigid* rigid = sliding_rigid(fixture, model);
  if (axes.text == "own" && rigid == nullptr)
    axes.fail("only a slide can turn: a fixture on the whole of one rigid body, with one free axis");
  if (axes.text != "auto" || rigid == nullptr) return axes.text == "own";
  const Vec3 &axis = fixture.rotation->axis, &center = fixture.rotation->center;
  for (int i = 0; i < 3; ++i) {
    if (!fixture.components[i] && std::abs(axis[i]) > 1 - 1e-12) return false;  // the turn leaves it as it is
  }
  const Vec3 outward = cross(cross(axis, model.rest[rigid->center()] - center), axis);
  return std::ranges::all_of(fixture.vertices,
                             [&](Index vertex) { return dot(outward, model.rest[vertex] - center) > 0; });
}

bool is_same(const Expression& a, const Expression& b) {
  if (a.is_constant() && b.is_constant()) return a(0) == b(0);
  std::string first = a.text(), second = b.text();
  std::erase(first, ' ');
  std::erase(second, ' ');
  return first == second;
}

bool is_same(const std::optional<Rotation>& a, const std::optional<Rotation>& b) {
  if (!a || !b) return !a && !b;
  return a->axis == b->axis && a->center == b->center && is_same(a->degrees, b->degrees);
}

bool agree(const Fixture& a, const Fixture& b, int axis) {
  const Expression first = a.components[axis].value_or(0), second = b.components[axis].value_or(0);
  const bool same_mode = a.is_velocity == b.is_velocity || is_same(first, 0);
  return is_same(first, second) && same_mode && is_same(a.rotation, b.rotation) && a.until == b.until;
}

/// Refuses two different motions for one axis of a vertex, and notes where two fixtures give the same.
void check_overlaps(const Node& entries, Scene& scene) {
  const std::vector<Fixture>& fixtures = scene.model.fixtures;
  std::vector<std::array<Index, 3>> holder(scene.model.body_vertex_count(), {-1, -1, -1});
  for (Index later = 0; later < Index(fixtures.size()); ++later) {
    const Fixture& fixture = fixtures[later];
    std::map<Index, std::set<Index>> shared_vertices;
    std::set<std::pair<Index, int>> shared_axes;
    for (const Index vertex : fixture.vertices) {
      for (int axis = 0; axis < 3; ++axis) {
        if (!fixture.components[axis]) continue;
        Index& first = holder[vertex][axis];
        if (first < 0) first = later;
        if (first == later) continue;
        if (given_count(scene.model, std::array{vertex}) > 0) shared_vertices[first].insert(vertex);
        shared_axes.emplace(first, axis);
      }
    }
    for (const auto& [first, axis] : shared_axes) {
      if (agree(fixtures[first], fixture, axis)) continue;
      entries.children[later].fail(
          "'{}' and '{}' ({}) share {} vertices and hold their {} axis with a different motion or release; "
          "shrink one selector, or leave that axis null in one",
          fixture.name, fixtures[first].name, fixtures[first].origin, shared_vertices[first].size(),
          "xyz"[axis]);
    }
    for (const auto& [first, vertices] : shared_vertices) {
      scene.notes.push_back(fmt::format(
          "the fixtures '{0}' and '{1}' hold {2} vertices alike; the reaction there counts for '{0}'",
          fixtures[first].name, fixture.name, vertices.size()));
    }
  }
  if (std::ranges::all_of(holder, [](const auto& axes) { return std::ranges::min(axes) >= 0; })) {
    scene.notes.emplace_back("the fixtures hold every vertex, so nothing is free to move");
  }
}

}  // namespace

void check_carried_fixtures(const Node& entries, const Scene& scene) {
  const Model& model = scene.model;
  std::vector<std::array<Index, 3>> holder(model.carriers.empty() ? 0 : model.rest.size(), {-1, -1, -1});
  for (Index later = 0; later < Index(model.fixtures.size()); ++later) {
    const Fixture& fixture = model.fixtures[later];
    for (const Index corner : fixture.stand_ins) {
      for (int axis = 0; axis < 3; ++axis) {
        if (!fixture.components[axis]) continue;
        Index& first = holder[corner][axis];
        if (first < 0) first = later;
        if (first == later || agree(model.fixtures[first], fixture, axis)) continue;
        entries.children[later].fail(
            "'{}' and '{}' ({}) give different motions to one corner of the carrier of body '{}', at {}; "
            "take more cells, or move the selectors apart",
            fixture.name, model.fixtures[first].name, model.fixtures[first].origin,
            model.body_of(corner).name, shown(model.rest[corner]));
      }
    }
  }
}

void build_fixtures(const Site& site) {
  std::vector<Fixture>& fixtures = site.scene.model.fixtures;
  for (const Node& entry : site.root["dirichlet"].children) {
    const Selector& selector = selector_named(entry["selector"], site.selectors);
    const auto first = std::ranges::find(fixtures, selector.name(), &Fixture::name);
    if (first != fixtures.end()) {
      entry["selector"].fail(
          "'{}' already has a fixture ({}), and its name is that of the force read-out; merge the two, or "
          "define a second selector",
          first->name, first->origin);
    }
    site.names.claim(selector.name(), "a fixture", entry,
                     {{Sensor::Source::Kind::fixture, Index(fixtures.size())}});
    fixtures.push_back(fixture_of(entry, selector, site.scene.solver.dt));
    fixtures.back().is_mount = is_mount(entry, fixtures.back(), site.scene);
  }
  check_overlaps(site.root["dirichlet"], site.scene);
}

}  // namespace lissom::scene
