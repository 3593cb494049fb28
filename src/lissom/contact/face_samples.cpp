#include "lissom/contact/face_samples.hpp"

#include "lissom/contact/narrow_phase.hpp"
#include "lissom/geometry/box_tree.hpp"
#include "lissom/geometry/surface.hpp"

namespace lissom {
namespace {

constexpr std::size_t most_partners = 4;

Separation signed_separation(const ContactSurface& surface, const Pair& pair, const Field& points) {
  Separation apart = separation(surface, pair, points);
  const Index sample = pair.points[0], a = pair.points[1], b = pair.points[2], c = pair.points[3];
  if (pair.kind == Pair::Kind::vertex_wall || surface.objects[surface.object_of[a]].is_round) return apart;
  const Vec3 area = area_vector(points, {a, b, c});
  if (area == Vec3()) return {forever, area, apart.weights};
  apart.normal = normalized(area);
  // The foot on the face's plane, also beyond its rim, so that the weights give the gap's true gradient.
  const auto fraction = [&](Index from, Index to) {
    return dot(area_vector(points, {sample, from, to}), area) / squared_norm(area);
  };
  apart.weights = {1, -fraction(b, c), -fraction(c, a), -fraction(a, b)};
  apart.gap = dot(apart.normal, points[sample] - points[a]) - radius_of(surface, pair);
  return apart;
}

// A face that is edge on must not come and go with rounding.
bool opposes(const Vec3& unit, const Vec3& normal) { return dot(unit, normal) < -1e-6 * norm(normal); }

}  // namespace

FaceSamples::FaceSamples(const ContactSurface& surface, double radius)
    : surface_(surface), radius_(radius), faces_(surface.faces) {
  for (const Triangle& face : surface.faces) {
    if (surface.is_vertex(face[0]) && (samples_.empty() || samples_.back() != face[0]))
      samples_.push_back(face[0]);
  }
  for (auto point = Index(surface.vertex_of.size()); point < Index(surface.rest.size()); ++point) {
    const Index object = surface.object_of[point];
    if (surface.object_of[point - 1] != object &&
        collider_of(surface, object).shape == Collider::Shape::sphere)
      faces_.push_back({point, point, point});
  }
}

// With its distance. A collider's face has two sides, and is wound towards the sample.
std::optional<std::pair<double, Pair>> FaceSamples::pair_with(Index sample, const Vec3& normal, Triangle face,
                                                              const Field& start) const {
  const ContactSurface::Object& partner = surface_.objects[surface_.object_of[face[0]]];
  if (surface_.object_of[face[0]] == surface_.object_of[sample]) return {};
  if (partner.body < 0 && dot(area_vector(start, face), start[sample] - start[face[0]]) < 0)
    std::swap(face[1], face[2]);
  const Pair pair{Pair::Kind::vertex_face, {sample, face[0], face[1], face[2]}};
  const Separation apart = signed_separation(surface_, pair, start);
  if (!opposes(apart.normal, normal) || apart.gap < -2 * radius_) return {};
  const Closest nearest = closest(Primitives::point_triangle, stencil_of(pair, start));
  const Vec3 offset = nearest.distance * nearest.normal;
  if (norm(cross(offset, apart.normal)) >= radius_) return {};
  // Of faces that meet at the nearest point, the most opposed wins.
  return std::pair(
      norm(offset) - partner.radius + 0.05 * radius_ * (1 + dot(apart.normal, normalized(normal))), pair);
}

void FaceSamples::find_pairs(const Field& start) {
  const double reach = 2 * radius_ + 2 * travel_;
  std::vector<Bounds> boxes(faces_.size());
  Field normals(start.size());
  for (std::size_t i = 0; i < faces_.size(); ++i) {
    const double margin = reach + radius_at(surface_, faces_[i][0]);
    for (const Index point : faces_[i]) {
      for (const double way : {-margin, margin}) boxes[i].include(start[point] + Vec3{way, way, way});
    }
    normals[faces_[i][0]] += area_vector(start, faces_[i]);
  }
  const BoxTree tree(boxes);
  std::vector<std::vector<std::pair<double, Pair>>> partners(samples_.size());
  parallel_for(
      surface_.objects.size() - surface_.walls.size() > 1 ? samples_.size() : 0, 64, [&](std::size_t i) {
        const Index sample = samples_[i];
        const Vec3& place = start[sample];
        auto& nearest = partners[i];
        const auto holds = [&](const Bounds& box) {
          const Vec3 above = place - box.min, below = box.max - place;
          return std::min({above.x, above.y, above.z, below.x, below.y, below.z}) >= 0;
        };
        tree.find(holds, [&](Index face) {
          const auto found = pair_with(sample, normals[sample], faces_[face], start);
          if (!found || found->first > reach) return false;
          const auto rival =
              std::ranges::find(nearest, surface_.object_of[faces_[face][0]],
                                [&](const auto& one) { return surface_.object_of[one.second.points[1]]; });
          if (rival == nearest.end())
            nearest.push_back(*found);
          else
            *rival = std::min(*rival, *found);
          return false;
        });
        std::ranges::sort(nearest);
        nearest.resize(std::min(nearest.size(), most_partners));
      });
  pairs_.clear();
  for (std::size_t i = 0; i < samples_.size(); ++i) {
    const Index sample = samples_[i];
    for (const auto& [distance, pair] : partners[i]) pairs_.push_back(pair);
    for (const Index wall : surface_.walls) {
      const Pair pair = Pair::at_wall(sample, wall);
      if (opposes(separation(surface_, pair, start).normal, normals[sample])) pairs_.push_back(pair);
    }
  }
  std::ranges::sort(pairs_);
}

void FaceSamples::find_active_pairs(const Field& start, const Field& points, double reach,
                                    std::vector<ActivePair>& active_pairs) {
  double travel = 0;
  for (Index point = 0; point < surface_.moving_points; ++point)
    travel = std::max(travel, norm(points[point] - start[point]));
  if (travel > travel_ && std::isfinite(travel)) {
    travel_ = 1.25 * travel + 0.1 * radius_;
    find_pairs(start);
  }
  active_pairs.clear();
  for (const Pair& pair : pairs_) {
    if (const Separation apart = signed_separation(surface_, pair, points); apart.gap < reach)
      active_pairs.push_back({pair, apart});
  }
}

}  // namespace lissom
