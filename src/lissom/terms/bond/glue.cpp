#include "lissom/terms/bond/glue.hpp"

#include <map>

#include "lissom/geometry/box_tree.hpp"
#include "lissom/geometry/closure.hpp"
#include "lissom/geometry/distance.hpp"
#include "lissom/geometry/surface.hpp"

namespace lissom {
namespace {

constexpr double facing = 0.5;  // the cosine within which one direction counts as another

// The substrate's nearest point to a vertex.
struct Foot {
  double distance = forever;
  Vec3 normal;  // towards the vertex
  Triangle face{};
};

class FaceFinder {
 public:
  FaceFinder(const Field& points, std::span<const Triangle> faces)
      : points_(points), faces_(faces), tree_(boxes_of(points, faces)) {}

  template <class Accept>
  Foot nearest(const Vec3& place, const Accept& accept) const {
    Foot best;
    const auto is_near = [&](const Bounds& box) {
      Vec3 beyond;
      for (int axis = 0; axis < 3; ++axis)
        beyond[axis] = std::max({box.min[axis] - place[axis], place[axis] - box.max[axis], 0.0});
      return norm(beyond) < best.distance;
    };
    tree_.find(is_near, [&](Index index) {
      const Foot foot = foot_on(faces_[index], place);
      if (foot.distance < best.distance && accept(foot)) best = foot;
      return false;
    });
    return best;
  }

 private:
  Foot foot_on(const Triangle& face, const Vec3& place) const {
    const Closest near =
        closest(Primitives::point_triangle, {place, points_[face[0]], points_[face[1]], points_[face[2]]});
    const Vec3 area = area_vector(points_, face);
    const bool touches = near.distance < 1e-6 * std::sqrt(norm(area));
    return {near.distance, touches ? normalized(area) : near.normal, face};
  }

  const Field& points_;
  std::span<const Triangle> faces_;
  BoxTree tree_;
};

// In the collider's rest shape, which is not a mesh.
Foot foot_on(const Collider& collider, const Vec3& place) {
  using enum Collider::Shape;
  if (collider.shape == plane) return {dot(collider.normal, place) - collider.offset, collider.normal};
  Vec3 outward = place - collider.center;
  if (const Vec3 axis = collider.end - collider.center; collider.shape == capsule && axis != Vec3())
    outward -= std::clamp(dot(outward, axis) / squared_norm(axis), 0.0, 1.0) * axis;
  const double side = collider.shape == hollow_sphere ? -1 : 1;
  return {side * (norm(outward) - collider.radius), side * normalized(outward)};
}

// Whether its faces have a back that nothing can be glued to.
bool is_filled(const Model& model, const Body& body) {
  if (body.kind != Body::Kind::rigid) return body.kind == Body::Kind::solid;
  const Closure closure = closure_of(model.rest, model.faces_of(body));
  return closure == Closure::closed || closure == Closure::leaky;
}

class Gluer {
 public:
  Gluer(const Model& model, std::span<const Index> vertices, const Substrate& substrate, double range)
      : model_(model),
        start_(model.start_or_rest()),
        vertices_(vertices),
        substrate_(substrate),
        range_(range) {
    for (const Index vertex : vertices) {
      const Index body = model.body_index_of(vertex);
      if (!is_filled_.contains(body)) is_filled_[body] = is_filled(model, model.bodies[body]);
    }
    if (substrate.body >= 0) {
      const Body& body = model.bodies[substrate.body];
      is_filled_[substrate.body] = is_filled(model, body);
      finder_.emplace(start_, model.faces_of(body));
      if (body.kind == Body::Kind::solid) list_tets(body);
    } else if (collider().shape == Collider::Shape::mesh) {
      finder_.emplace(collider().mesh.vertices, collider().mesh.triangles);
    }
  }

  Gluing glue() {
    Gluing gluing{.nearest = forever};
    std::vector<Triangle> faces;
    std::ranges::copy_if(model_.faces, std::back_inserter(faces),
                         [&](const Triangle& face) { return is_picked(face); });
    for (const Triangle& face : faces) {
      gluing.edge += edge_of(face) / double(faces.size());
      for (const Index vertex : face) {
        Site& site = sites_[vertex];
        const Vec3 area = area_vector(start_, face);
        site.normal += dot(site.normal, area) < 0 && !has_outside(vertex) ? -area : area;
      }
    }
    for (auto& [vertex, site] : sites_) {
      site.foot = foot_of(vertex, site.normal);
      site.gap = site.foot.distance - skin_of(model_.body_index_of(vertex)) - skin_of(substrate_.body);
      gluing.nearest = std::min(gluing.nearest, site.gap);
    }
    for (const Triangle& face : faces) {
      if (!lies_on_substrate(face, std::max(gluing.nearest, 0.0))) continue;
      for (const Index vertex : face) sites_[vertex].area += norm(area_vector(model_.rest, face)) / 3;
    }
    for (const auto& [vertex, site] : sites_) {
      if (site.area > 0) gluing.points.push_back(point_of(vertex, site));
    }
    gluing.far = Index(sites_.size() - gluing.points.size());
    for (const Index vertex : vertices_of(model_.faces, model_.vertex_count()))
      gluing.bare += Index(is_picked(vertex) && !sites_.contains(vertex));
    return gluing;
  }

 private:
  struct Site {
    Vec3 normal;
    Foot foot;
    double gap = 0, area = 0;
  };

  const Collider& collider() const { return model_.contact.colliders[substrate_.collider]; }
  bool is_picked(Index vertex) const { return std::ranges::binary_search(vertices_, vertex); }
  bool is_picked(const Triangle& face) const {
    return std::ranges::all_of(face, [&](Index vertex) { return is_picked(vertex); });
  }
  bool is_substrate(Index vertex) const { return model_.body_index_of(vertex) == substrate_.body; }
  bool has_outside(Index vertex) const { return is_filled_.at(model_.body_index_of(vertex)); }
  double skin_of(Index body) const { return body < 0 ? 0 : model_.bodies[body].film.thickness / 2; }
  double edge_of(const Triangle& face) const { return std::sqrt(2 * norm(area_vector(start_, face))); }

  void list_tets(const Body& body) {
    for (Index tet = body.tets.begin; tet < body.tets.end; ++tet) {
      for (const Index corner : model_.tets[tet]) tets_at_.emplace(corner, tet);
    }
  }

  Foot foot_of(Index vertex, const Vec3& normal) const {
    const auto any = [](const Foot&) { return true; };
    if (substrate_.collider >= 0) {
      const Pose pose = collider().pose_at(0);
      const Vec3 place = transposed(pose.rotation) * (start_[vertex] - pose.shift);
      Foot foot = finder_ ? finder_->nearest(place, any) : foot_on(collider(), place);
      foot.normal = pose.rotation * foot.normal;
      return foot;
    }
    Foot foot = finder_->nearest(start_[vertex], [&](const Foot& one) {
      if (!is_substrate(vertex)) return true;
      const double towards = -dot(one.normal, normalized(normal));
      return std::ranges::count(one.face, vertex) == 0 &&
             (has_outside(vertex) ? towards : std::abs(towards)) > 1.5 * facing;
    });
    // Without contact a vertex may start inside a solid.
    if (foot.distance < forever && has_outside(foot.face[0]) && !model_.contact.enabled &&
        dot(foot.normal, area_vector(start_, foot.face)) < 0)
      foot.normal = -foot.normal;
    return foot;
  }

  bool lies_on_substrate(const Triangle& face, double nearest) const {
    Vec3 away;
    for (const Index vertex : face) {
      const Site& site = sites_.at(vertex);
      if (!(site.gap <= nearest + edge_of(face) + range_) || site.gap == forever) return false;
      away += site.foot.normal;
    }
    const double towards = -dot(normalized(away), normalized(area_vector(start_, face)));
    const bool is_one_sided = has_outside(face[0]) && (model_.contact.enabled || nearest > 0);
    return (is_one_sided ? towards : std::abs(towards)) > facing;
  }

  // The tet whose affine motion the substrate has at a face, if there is one.
  std::optional<Tet> carrier_of(const Triangle& face) const {
    for (const Rigid& rigid : model_.rigids) {
      const Index first = rigid.first_control;
      if (rigid.body == substrate_.body) return Tet{first, first + 1, first + 2, first + 3};
    }
    for (auto [at, last] = tets_at_.equal_range(face[0]); at != last; ++at) {
      const Tet& tet = model_.tets[at->second];
      if (std::ranges::count(tet, face[1]) + std::ranges::count(tet, face[2]) == 2) return tet;
    }
    return std::nullopt;
  }

  void tie_to_body(const Foot& foot, BondPoint& point) const {
    const auto add = [&](Index vertex, double weight) {
      point.vertices[point.count] = vertex;
      point.weights[point.count++] = weight;
    };
    point.frame = foot.face;
    if (const std::optional<Tet> tet = carrier_of(foot.face)) {
      const Vec3 shares =
          inverse(edge_matrix(start_, *tet)) * (start_[point.vertices[0]] - start_[(*tet)[0]]);
      add((*tet)[0], shares.x + shares.y + shares.z - 1);
      for (int i = 0; i < 3; ++i) add((*tet)[i + 1], -shares[i]);
      return;
    }
    // In the face's plane, straight below the vertex, even where that is beyond the face.
    const auto [a, b, c] = foot.face;
    const Vec3 up = normalized(area_vector(start_, foot.face));
    const Vec3 shares = inverse(Mat3{start_[b] - start_[a], start_[c] - start_[a], up}) *
                        (start_[point.vertices[0]] - start_[a]);
    add(a, shares.x + shares.y - 1);
    add(b, -shares.x);
    add(c, -shares.y);
    point.normal = dot(up, foot.normal) < 0 ? -up : up;
  }

  BondPoint point_of(Index vertex, const Site& site) const {
    BondPoint point{.vertices = {vertex}, .normal = site.foot.normal, .area = site.area};
    if (substrate_.body >= 0) tie_to_body(site.foot, point);
    for (int i = 0; i < point.count; ++i) point.offset += point.weights[i] * start_[point.vertices[i]];
    // Two layers that are both picked are each glued to the other.
    if (is_substrate(vertex) && is_picked(site.foot.face)) point.area /= 2;
    return point;
  }

  const Model& model_;
  const Field& start_;
  std::span<const Index> vertices_;
  Substrate substrate_;
  double range_;
  std::optional<FaceFinder> finder_;
  std::multimap<Index, Index> tets_at_;
  std::map<Index, bool> is_filled_;  // of the glued bodies and the substrate
  std::map<Index, Site> sites_;
};

}  // namespace

Gluing glue(const Model& model, std::span<const Index> vertices, const Substrate& substrate,
            double contact_range) {
  return Gluer(model, vertices, substrate, contact_range).glue();
}

}  // namespace lissom
