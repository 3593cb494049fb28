#include "lissom/contact/exact/cores.hpp"

#include "lissom/contact/scales.hpp"
#include "lissom/geometry/inside.hpp"
#include "lissom/geometry/surface.hpp"

namespace lissom {
namespace {

// Depths: of a soft solid, in its edges and at most in its thickness; of a hard mesh, in its thickness and at
// most in its edges; of a round collider, in its radius; and beyond a wall, in a body's edges.
constexpr double soft_depth = 0.03, hard_depth = 0.03, round_depth = 0.2, wall_depth = 0.2;
constexpr double most_depth = 0.2;   // of the shortest edge at a point
constexpr double longest_mitre = 2;  // depths, at a sharp corner
// Beyond its core's depth, an object sees what is so many depths away.
constexpr double margin = 0.5, round_margin = 0.15;
constexpr double stale = 0.2;  // of an offset: a change that is worth following

// For each point, the shortest move that leaves each of its faces by 1 against its normal: the nearest
// point of their hull, inverted, by Gilbert's method. Zero where no move leaves them all.
Field mitres_of(const ContactSurface& surface) {
  const Lists faces_at = Lists::collect(Index(surface.rest.size()), [&](const auto& add) {
    for (Index face = 0; face < Index(surface.faces.size()); ++face) {
      for (const Index point : surface.faces[face]) add(point, face);
    }
  });
  Field mitres(surface.rest.size()), normals;
  for (Index point = 0; point < faces_at.size(); ++point) {
    normals.clear();
    for (const Index face : faces_at[point]) {
      if (const Vec3 area = area_vector(surface.rest, surface.faces[face]); area != Vec3())
        normals.push_back(normalized(area));
    }
    if (normals.empty()) continue;
    Vec3 nearest = std::accumulate(normals.begin(), normals.end(), Vec3()) / double(normals.size());
    const auto along = [&](const Vec3& normal) { return dot(normal, nearest); };
    for (int round = 0; round < 50; ++round) {
      const Vec3 way = std::ranges::min(normals, {}, along) - nearest;
      if (-along(way) <= 0.02 * squared_norm(nearest)) break;
      nearest -= std::max(along(way) / squared_norm(way), -1.0) * way;
    }
    const double length = norm(nearest);
    if (along(std::ranges::min(normals, {}, along)) > 0.05 * length)
      mitres[point] = -std::min(1 / length, longest_mitre) / length * nearest;
  }
  return mitres;
}

// Most are longer, also in a graded mesh.
double short_one(std::vector<double> lengths) {
  const auto tenth = lengths.begin() + std::ptrdiff_t(lengths.size() / 10);
  std::ranges::nth_element(lengths, tenth);
  return *tenth;
}

// For each point: among the edges of the tets at a soft solid's, and else among those of the faces.
std::vector<double> shortest_edges(const ContactSurface& surface, const Topology& topology) {
  std::vector<double> lengths(surface.rest.size(), forever);
  for (Index side = 0; side < 3 * Index(surface.faces.size()); ++side) {
    const auto [from, to] = side_of(surface.faces, side);
    const double length = norm(surface.rest[to] - surface.rest[from]);
    for (const Index point : {from, to}) lengths[point] = std::min(lengths[point], length);
  }
  const Field& rest = surface.model.rest;
  for (Index point = 0; surface.is_vertex(point); ++point) {
    const Index vertex = surface.vertex_of[point];
    for (const Index tet : topology.tets_at[vertex]) {
      surface.model.for_nodes(tet, [&](Index node) {
        if (node != vertex) lengths[point] = std::min(lengths[point], norm(rest[node] - rest[vertex]));
      });
    }
  }
  return lengths;
}

// Keeps a hard mesh's offsets well within its material, whichever way it is wound. Returns their depth.
double sink_hard(const ContactSurface& surface, std::span<const Triangle> faces, bool is_container,
                 std::span<const Index> points, std::span<const double> edges, Field& offsets) {
  double area = 0;
  for (const Triangle& face : faces) area += norm(area_vector(surface.rest, face));
  const double depth =
      count_edges(faces).odd > 0 ? 0 : hard_depth * 2 * std::abs(enclosed_volume(surface.rest, faces)) / area;
  const Enclosure enclosure(surface.rest, depth > 0 ? faces : faces.first(0));
  parallel_for(points.size(), 64, [&](std::size_t i) {
    const Index point = points[i];
    const auto is_within = [&](const Vec3& offset) {
      return (enclosure.locate(surface.rest[point] + offset) == Location::inside) != is_container;
    };
    Vec3& offset = offsets[point] = std::min(depth, most_depth * edges[point]) * offsets[point];
    if (offset == Vec3()) return;
    if (!is_within(0.01 * offset)) offset = -offset;
    for (int halving = 0; offset != Vec3() && !(is_within(offset) && is_within(3 * offset)); ++halving)
      offset = halving < 6 ? offset / 2 : Vec3();
  });
  return depth;
}

}  // namespace

Cores::Cores(const ContactSurface& surface, const Topology& topology)
    : true_(surface),
      guarded_(surface),
      at_rest_(mitres_of(surface)),
      offsets_(at_rest_.size()),
      depths_(surface.objects.size(), forever) {
  const Model& model = surface.model;
  const std::vector<double> edges = shortest_edges(surface, topology);
  const Lists points_of = Lists::by_label(Index(surface.objects.size()), surface.object_of);
  std::vector<std::vector<Triangle>> faces_of(surface.objects.size());
  for (const Triangle& face : surface.faces) faces_of[surface.object_of[face[0]]].push_back(face);
  const std::vector<double> gaps = contact_gaps(model);
  std::vector<double> thicknesses;
  for (const Body& body : model.bodies) thicknesses.push_back(thickness_of(model, body));
  for (Index index = 0; index < points_of.size(); ++index) {
    ContactSurface::Object& object = guarded_.objects[index];
    const std::span<const Index> points = points_of[index];
    if (faces_of[index].empty() && !object.is_round) continue;
    std::vector<double> own;
    for (const Index point : points) own.push_back(edges[point]);
    const double edge = short_one(std::move(own));
    double depth = 0, longest = 0;
    if (object.is_hard && !object.is_round) {
      const bool is_container = object.collider >= 0 && model.contact.colliders[object.collider].is_container;
      depth = sink_hard(surface, faces_of[index], is_container, points, edges, at_rest_);
    } else {
      if (!object.is_round && !object.is_film)
        depth = std::min(soft_depth * edge, 0.05 * thicknesses[object.body]);
      for (const Index point : points)
        at_rest_[point] = std::min(depth, most_depth * edges[point]) * at_rest_[point];
    }
    for (const Index point : points) longest = std::max(longest, norm(at_rest_[point]));
    const double skin = (object.is_round ? round_depth : 1) * object.radius;
    depth = std::min(depth, longest) + skin;
    object.radius -= skin;
    if (object.is_film) object.skin = skin;
    object.reach = longest + skin + (object.is_round ? round_margin : margin) * depth;
    if (object.body < 0) continue;
    object.reach += 2 * gaps[object.body];
    object.wall_depth = wall_depth * (object.is_hard ? thicknesses[object.body] / 3 : edge);
    depths_[index] = std::max(depth, gaps[object.body]);
  }
  clear();
  find_weights(topology);
  detector_.emplace(guarded_, 0);
}

// The least weights that give the offset at rest.
void Cores::find_weights(const Topology& topology) {
  const Model& model = true_.model;
  for (Index point = 0; true_.is_vertex(point); ++point) {
    const Index vertex = true_.vertex_of[point];
    if (!true_.objects[true_.object_of[point]].is_hard && at_rest_[point] != Vec3()) {
      Mat3 spread;
      for (const Index other : topology.neighbours[vertex]) {
        if (other == vertex || !model.body_of(vertex).vertices.contains(other)) continue;
        neighbours_.items.push_back(other);
        spread += outer(model.rest[other] - model.rest[vertex], model.rest[other] - model.rest[vertex]);
      }
      const Vec3 way = inverse(spread) * at_rest_[point];
      for (std::size_t i = weights_.size(); i < neighbours_.items.size(); ++i)
        weights_.push_back(dot(way, model.rest[neighbours_.items[i]] - model.rest[vertex]));
    }
    neighbours_.end_list();
  }
}

Field Cores::wanted_at(const Field& position, const Field& points) const {
  std::vector<Mat3> turns(true_.objects.size());
  for (Index object = 0; object < Index(turns.size()); ++object)
    turns[object] = true_.pose_of(object, points).rotation;
  std::vector<Mat3> of_rigids;
  for (const Rigid& rigid : true_.model.rigids) of_rigids.push_back(rigid.deformation(position));
  Field wanted(points.size());
  parallel_for(wanted.size(), light_grain, [&](std::size_t index) {
    const auto point = Index(index), object = true_.object_of[point];
    if (true_.objects[object].is_hard) {
      wanted[point] =
          (true_.is_vertex(point) ? of_rigids[true_.rigid_of[point]] : turns[object]) * at_rest_[point];
      return;
    }
    for (std::size_t i = neighbours_.first[point]; i < neighbours_.first[point + 1]; ++i)
      wanted[point] += weights_[i] * (position[neighbours_.items[i]] - points[point]);
    // The detector reaches no further.
    if (const double length = norm(wanted[point]); length > norm(at_rest_[point]))
      wanted[point] = norm(at_rest_[point]) / length * wanted[point];
  });
  return wanted;
}

void Cores::make_whole(bool is_whole) {
  is_whole_ = is_whole;
  if (is_whole) clear();
  if (!is_whole || whole_) return;
  whole_.emplace(true_);
  for (std::size_t i = 0; i < true_.objects.size(); ++i) whole_->objects[i].reach = guarded_.objects[i].reach;
  whole_detector_.emplace(*whole_, 0);
}

double Cores::as_whole(const std::function<double()>& use) {
  Field offsets = offsets_;
  const bool was_whole = is_whole_;
  make_whole(true);
  const double result = use();
  is_whole_ = was_whole;
  offsets_ = std::move(offsets);
  return result;
}

void Cores::follow(const Field& position, const Field& points, std::span<const Index> astray) {
  if (is_whole_) return;
  for (const Index point : astray) shares_[point] = 0;
  Field wanted = wanted_at(position, points);
  for (std::size_t point = 0; point < wanted.size(); ++point) wanted[point] = shares_[point] * wanted[point];
  const auto is_fresh = [](const Vec3& a, const Vec3& b) {
    return squared_norm(a - b) <= stale * stale * squared_norm(b);
  };
  if (std::ranges::equal(offsets_, wanted, is_fresh)) return;
  Field from(points.size()), to(points.size());
  for (std::size_t point = 0; point < points.size(); ++point) from[point] = points[point] + offsets_[point];
  std::vector<Impact> impacts;
  for (bool has_changed = true; has_changed;) {
    for (std::size_t point = 0; point < points.size(); ++point) to[point] = points[point] + wanted[point];
    detector_->find_impacts(from, to, 0.3, impacts);
    has_changed = false;
    for (const Impact& impact : impacts) {
      for (const Index point : impact.pair.points) {
        has_changed = has_changed || wanted[point] != offsets_[point];
        wanted[point] = offsets_[point];
      }
    }
  }
  changes_ += std::size_t(offsets_ != wanted);
  offsets_ = std::move(wanted);
}

}  // namespace lissom
