#include "lissom/terms/tendon/guide.hpp"

#include "lissom/geometry/distance.hpp"
#include "lissom/geometry/surface.hpp"
#include "lissom/geometry/tet_shape.hpp"
#include "lissom/model/given_mesh.hpp"

namespace lissom {
namespace {

using namespace scene;

// Both are shares of an element's size. The first element that has a point within the one is taken, so that a
// point on a face keeps its element when it is nudged for a gradient. The other lets in a point of a curved
// surface that the mesh cuts off.
constexpr double surely_within = 1e-3, most_overhang = 0.1;

// A guide, and how far it lies outside its element.
struct Candidate {
  Guide guide;
  double overhang = forever;
};

std::array<double, 4> barycentric(const Vec3& along_edges) {
  return {1 - along_edges.x - along_edges.y - along_edges.z, along_edges.x, along_edges.y, along_edges.z};
}

std::vector<double> quadratic_weights(const std::array<double, 4>& shares) {
  std::vector<double> weights;
  weights.reserve(Guide::most_vertices);
  for (const double share : shares) weights.push_back(share * (2 * share - 1));
  for (const auto& [a, b] : tet_edges) weights.push_back(4 * shares[a] * shares[b]);
  return weights;
}

Candidate in_tet(const Model& model, const Field& shape, Index tet, const Vec3& place) {
  const Tet& corners = model.tets[tet];
  const Mat3 to_edges = inverse(edge_matrix(shape, corners));
  Vec3 along = to_edges * (place - shape[corners[0]]);
  std::array shares = barycentric(along);
  const double overhang = -std::ranges::min(shares);
  if (overhang > 1) return {};
  if (!model.is_quadratic(tet))
    return {{place, {corners.begin(), corners.end()}, {shares.begin(), shares.end()}}, overhang};
  // A curved tet's map is inverted by steps with the straight one's.
  const std::array nodes = model.quadratic_nodes(tet);
  for (int round = 0; round < 100; ++round) {
    std::vector<double> weights = quadratic_weights(shares);
    Vec3 miss;
    for (std::size_t i = 0; i < nodes.size(); ++i) miss += weights[i] * (place - shape[nodes[i]]);
    const Vec3 step = to_edges * miss;
    if (norm(step) < 1e-12)
      return {{place, {nodes.begin(), nodes.end()}, std::move(weights)}, -std::ranges::min(shares)};
    shares = barycentric(along += step);
  }
  return {};
}

// On the film's middle surface, below a point of either face.
Candidate on_face(const Field& shape, const Triangle& face, double thickness, const Vec3& place) {
  const Vec3 area = area_vector(shape, face);
  Guide guide{place, {face.begin(), face.end()}};
  for (int i = 0; i < 3; ++i) {
    guide.weights.push_back(
        dot(area, cross(shape[face[(i + 1) % 3]] - place, shape[face[(i + 2) % 3]] - place)) /
        (2 * squared_norm(area)));
  }
  const double distance =
      closest(Primitives::point_triangle, {place, shape[face[0]], shape[face[1]], shape[face[2]]}).distance;
  return {std::move(guide), (distance - thickness / 2) / std::sqrt(2 * norm(area))};
}

Guide on_rigid(const Model& model, Index body, const Vec3& place) {
  const Rigid& rigid = *std::ranges::find(model.rigids, body, &Rigid::body);
  const std::array weights = rigid.weights_at(place - model.rest[rigid.center()]);
  const Index first = rigid.first_control;
  return {place, {first, first + 1, first + 2, first + 3}, {weights.begin(), weights.end()}};
}

// Points are given in the shapes on which selectors pick, and then follow any `rest_positions`.
Field drawn_shape(const Site& site) {
  const Model& model = site.scene.model;
  Field shape = model.rest;
  for (std::size_t i = 0; i < site.bodies.size(); ++i) {
    if (site.bodies[i].drawn.empty()) continue;
    std::ranges::copy(site.bodies[i].drawn, shape.begin() + model.bodies[i].vertices.begin);
    fill_edge_nodes(model, model.bodies[i], shape);
  }
  return shape;
}

Guide guide_at(const Node& point, const Vec3& place, const Field& shape, const Site& site) {
  if (point.find("body") == nullptr) return {place};
  const Model& model = site.scene.model;
  const Index index = body_named(point["body"], site.bodies);
  const Body& body = model.bodies[index];
  if (body.kind == Body::Kind::rigid) return on_rigid(model, index, place);
  const bool is_film = body.kind == Body::Kind::film;
  const IndexRange elements = is_film ? body.faces : body.tets;
  Candidate best;
  for (Index i = elements.begin; i < elements.end && best.overhang > surely_within; ++i) {
    Candidate next =
        is_film ? on_face(shape, model.faces[i], body.film.thickness, place) : in_tet(model, shape, i, place);
    if (next.overhang < best.overhang) best = std::move(next);
  }
  if (best.overhang <= most_overhang) return best.guide;
  const Bounds bounds = bounds_of(std::span(shape).subspan(body.vertices.begin, body.vertices.size()));
  point.fail(
      "{} lies outside body '{}', which reaches from {} to {} as placed; move it into the material, or put "
      "it "
      "on a rigid body that is attached there",
      shown(place), body.name, shown(bounds.min), shown(bounds.max));
}

}  // namespace

std::vector<Guide> guides_of(const Node& entry, const Site& site) {
  const Field shape = drawn_shape(site);
  std::vector<Guide> guides;
  for (const Node& point : entry["points"].children) {
    const Vec3 place = point["at"].vector();
    const int more = point["guides"].integer();
    if (guides.empty() && more > 0) {
      point["guides"].fail(
          "they lie on the way from the point before, and the first has none; give them to the next point");
    }
    const Vec3 before = guides.empty() ? place : guides.back().place;
    if (!guides.empty() && before == place)
      point["at"].fail("it is where the point before it is, so the tendon has no direction; part the two");
    for (int left = more; left >= 0; --left)
      guides.push_back(guide_at(point, place + double(left) / (more + 1) * (before - place), shape, site));
  }
  return guides;
}

}  // namespace lissom
