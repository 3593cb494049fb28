#include "lissom/terms/suction/cup.hpp"

#include "lissom/geometry/surface.hpp"
#include "lissom/math/disjoint_sets.hpp"
#include "lissom/model/given_mesh.hpp"

namespace lissom {
namespace {

using namespace scene;

// A surface whose volume over its base is less than this, in units of area^1.5, counts as flat.
constexpr double flat_bulge = 0.01;

Vec3 mean_place(const Field& rest, std::span<const Index> vertices) {
  Vec3 sum;
  for (const Index vertex : vertices) sum += rest[vertex];
  return sum / double(vertices.size());
}

// The volume between the faces and a point, over area^1.5. It is negative for a hollow.
double bulge_of(const Field& rest, std::span<const Triangle> faces, const Vec3& base) {
  double volume = 0, area = 0;
  for (const Triangle& face : faces) {
    volume += dot(area_vector(rest, face), rest[face[0]] - base) / 3;
    area += norm(area_vector(rest, face));
  }
  return volume / (area * std::sqrt(area));
}

// The picked vertices cut the other faces into regions. Those that they alone bound may be the cup's inside,
// and the most hollow one is. If there is none, the selector has picked the inside itself.
std::vector<Triangle> faces_within(const Field& rest, std::span<const Triangle> faces,
                                   std::span<const Index> picked, bool is_shell) {
  const auto is_picked = [&](Index vertex) { return std::ranges::binary_search(picked, vertex); };
  const auto is_cut = [&](Index side) { return std::ranges::all_of(side_of(faces, side), is_picked); };
  const std::vector<Index> opposite = opposite_sides(faces);
  DisjointSets sets(faces.size());
  for (Index side = 0; side < Index(opposite.size()); ++side) {
    if (opposite[side] >= 0 && !is_cut(side)) sets.join(side / 3, opposite[side] / 3);
  }
  struct Region {
    std::vector<Triangle> faces;
    std::vector<Index> border;
    bool is_open = false;
  };
  std::vector<Index> region_of;
  std::vector<Region> regions(sets.label(region_of));
  std::vector<Triangle> within;
  for (Index face = 0; face < Index(faces.size()); ++face) {
    if (std::ranges::all_of(faces[face], is_picked)) {
      within.push_back(faces[face]);
      continue;
    }
    Region& region = regions[region_of[face]];
    region.faces.push_back(faces[face]);
    for (Index side = 3 * face; side < 3 * face + 3; ++side) {
      if (is_cut(side)) region.border.push_back(side_of(faces, side)[0]);
      region.is_open = region.is_open || (opposite[side] < 0 && !is_cut(side));
    }
  }
  double least = is_shell ? forever : flat_bulge;
  for (Region& region : regions) {
    if (region.border.empty() || region.is_open) continue;
    const double bulge = bulge_of(rest, region.faces, mean_place(rest, region.border));
    if (bulge < least) least = bulge, within = std::move(region.faces);
  }
  return within;
}

double enclosed_area(const Field& rest, std::span<const Index> rim) {
  Vec3 sum;
  for (std::size_t i = 2; i < rim.size(); ++i) sum += area_vector(rest, {rim[0], rim[i - 1], rim[i]});
  return norm(sum);
}

}  // namespace

std::vector<std::vector<Index>> rims_of(std::span<const Triangle> faces) {
  const std::vector<Index> opposite = opposite_sides(faces);
  std::map<Index, Index> next;
  for (Index side = 0; side < Index(opposite.size()); ++side) {
    const auto [from, to] = side_of(faces, side);
    if (opposite[side] == open_side && !next.emplace(from, to).second) return {};
  }
  std::vector<std::vector<Index>> rims;
  while (!next.empty()) {
    std::vector<Index>& rim = rims.emplace_back();
    Index vertex = next.begin()->first;
    while (const auto link = next.extract(vertex)) {
      rim.push_back(vertex);
      vertex = link.mapped();
    }
    if (vertex != rim[0]) return {};
  }
  return rims;
}

std::vector<Triangle> met_faces(const Model& model, std::span<const Triangle> faces) {
  std::vector<Triangle> met;
  for (const auto& [corners, weight] : flat_triangles(model, faces)) {
    if (weight > 0) met.push_back(corners);
  }
  return met;
}

std::vector<Triangle> cup_faces(const Node& entry, const Site& site) {
  const Model& model = site.scene.model;
  const Body& body = model.bodies[body_named(entry["body"], site.bodies)];
  std::vector<Triangle> faces = given_faces(model, body);
  const bool is_shell = count_edges(faces).open > 0;
  if (const Node* selector = entry.find("selector")) {
    faces = faces_within(model.rest, faces, selector_named(*selector, site.selectors).vertices(), is_shell);
  } else if (!is_shell) {
    entry.fail("body '{}' is closed, so it has no rim to be the lip; pick the lip with a 'selector'",
               body.name);
  }
  faces = met_faces(model, faces);
  std::vector<std::vector<Index>> rims = rims_of(faces);
  if (rims.empty()) {
    entry.fail(
        "it finds no lip on body '{}'; the selector must pick an unbroken ring of edges round a hollow, or "
        "the faces within the lip and no others",
        body.name);
  }
  std::ranges::stable_sort(rims, std::greater(),
                           [&](const auto& rim) { return enclosed_area(model.rest, rim); });
  // A fitting closes each bore, and hangs on its rim.
  for (const std::vector<Index>& rim : std::span(rims).subspan(1)) {
    for (std::size_t i = 2; i < rim.size(); ++i) faces.push_back({rim[0], rim[i], rim[i - 1]});
    site.scene.notes.push_back(fmt::format(
        "{}: the faces within the lip have an opening at {}, which counts as closed by a lid on its rim",
        entry.label(), shown(mean_place(model.rest, rim))));
  }
  if (bulge_of(model.rest, faces, mean_place(model.rest, rims[0])) <= flat_bulge) return faces;
  if (!is_shell) {
    entry.fail(
        "the faces within its lip bulge out of body '{}', so the lip cannot reach anything; pick the rim "
        "of the hollow side",
        body.name);
  }
  for (Triangle& face : faces) std::swap(face[1], face[2]);
  return faces;
}

}  // namespace lissom
