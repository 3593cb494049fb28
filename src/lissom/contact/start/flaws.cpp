#include "lissom/contact/start/flaws.hpp"

#include <set>

#include "lissom/math/threads.hpp"

namespace lissom::start {
namespace {

/// What is left of a zero gap by coordinates of seven digits, as a fraction of the edges there.
constexpr double flat = 1e-5;

bool has(const Triangle& face, Index point) {
  return face[0] == point || face[1] == point || face[2] == point;
}

double shortest_edge(const Corners& corners) {
  return std::min(
      {norm(corners[1] - corners[0]), norm(corners[2] - corners[1]), norm(corners[0] - corners[2])});
}

std::optional<Vec3> pierced_by(const Piece& part, Index face, Index other) {
  for (int i = 0; i < 3; ++i) {
    const Index from = part.faces[other][i], to = part.faces[other][(i + 1) % 3];
    if (has(part.faces[face], from) || has(part.faces[face], to)) continue;
    if (const auto place = piercing(part.points[from], part.points[to], part.corners(face))) return place;
  }
  return {};
}

/// Whether the second triangle lies in the plane of the first, and reaches past each of its edges.
bool reaches_into(const Corners& first, const Corners& second, double margin) {
  const Vec3 normal = unit_normal(first);
  for (int i = 0; i < 3; ++i) {
    const Vec3 inward = normalized(cross(normal, first[(i + 1) % 3] - first[i]));
    const auto is_past = [&](const Vec3& corner) { return dot(inward, corner - first[i]) > 100 * margin; };
    if (std::abs(dot(normal, second[i] - first[0])) > margin || std::ranges::none_of(second, is_past))
      return false;
  }
  return true;
}

/// The two sides of a cut lie on each other too, but corner for corner.
bool is_mismatch(const Corners& first, const Corners& second, double margin) {
  const auto has_twin = [&](const Vec3& corner) {
    return std::ranges::any_of(second, [&](const Vec3& other) { return norm(other - corner) <= margin; });
  };
  return reaches_into(first, second, margin) && reaches_into(second, first, margin) &&
         !std::ranges::all_of(first, has_twin);
}

/// Whether the first face lies wholly on a rigid on which the second has a corner.
bool is_held_as_one(const Piece& part, Index first, Index second) {
  const Index rigid = part.rigid_of[part.faces[first][0]];
  const auto is_embedded = [&](Index point) { return part.rigid_of[point] == rigid; };
  return rigid >= 0 && std::ranges::all_of(part.faces[first], is_embedded) &&
         std::ranges::any_of(part.faces[second], is_embedded);
}

std::optional<Flaw> flaw_between(const Piece& part, const Field& normals, Index first, Index second) {
  if (is_held_as_one(part, first, second) || is_held_as_one(part, second, first)) return {};
  // A film may lie on itself, as at a seam.
  const bool are_opposed = part.is(Body::Kind::solid) && dot(normals[first], normals[second]) < 0;
  const bool are_joined =
      std::ranges::any_of(part.faces[first], [&](Index point) { return has(part.faces[second], point); });
  const Corners ours = part.corners(first), theirs = part.corners(second);
  const double margin = are_opposed ? flat * std::min(shortest_edge(ours), shortest_edge(theirs)) : 0;
  if (are_opposed && are_joined && is_mismatch(ours, theirs, margin)) {
    return Flaw{Flaw::Kind::mismatch, {first, second}, (ours[0] + ours[1] + ours[2]) / 3.0};
  }
  std::optional<Vec3> place = pierced_by(part, first, second);
  if (!place) place = pierced_by(part, second, first);
  if (place) return Flaw{Flaw::Kind::crossing, {first, second}, *place};
  if (!are_opposed || are_joined) return {};
  const Nearness near = nearness(ours, theirs);
  return near.distance <= margin ? std::optional(Flaw{Flaw::Kind::touching, {first, second}, near.place})
                                 : std::nullopt;
}

/// The corners of the flaws' faces, less those that the two faces share.
std::set<Index> offenders_of(const Piece& part, std::span<const Flaw> flaws) {
  std::set<Index> points;
  for (const Flaw& flaw : flaws) {
    for (int side = 0; side < 2; ++side) {
      for (const Index point : part.faces[flaw.faces[side]]) {
        if (!has(part.faces[flaw.faces[1 - side]], point)) points.insert(point);
      }
    }
  }
  return points;
}

}  // namespace

std::vector<Flaw> find_flaws(const Piece& part) {
  if (part.is(Body::Kind::rigid)) return {};
  constexpr Index chunk = 1024;
  const auto count = Index(part.faces.size());
  Field normals(count);
  for (Index face = 0; face < count; ++face) normals[face] = unit_normal(part.corners(face));
  std::vector<std::vector<Flaw>> found((count + chunk - 1) / chunk);
  parallel_tasks(found.size(), [&](std::size_t task) {
    for (Index face = Index(task) * chunk; face < std::min(count, Index(task + 1) * chunk); ++face) {
      const Bounds box = bounds_of(part.corners(face));
      part.find_faces(box, flat * largest_magnitude(box.size()), [&](Index other) {
        if (other <= face) return false;
        if (const auto flaw = flaw_between(part, normals, face, other)) found[task].push_back(*flaw);
        return false;
      });
    }
  });
  std::vector<Flaw> flaws;
  for (const std::vector<Flaw>& some : found) flaws.insert(flaws.end(), some.begin(), some.end());
  std::ranges::sort(flaws, {}, [](const Flaw& flaw) { return std::pair(flaw.kind, flaw.faces); });
  return flaws;
}

std::optional<Trim> trim_flaws(const Model& model, const Piece& part, double gap) {
  if (!part.is(Body::Kind::solid)) return {};
  constexpr int most_rounds = 40;
  Inset inset(part);
  Piece trimmed = part;
  std::vector<Flaw> flaws = find_flaws(part);
  std::optional<Trim> barely;
  for (int round = 0; round < most_rounds; ++round) {
    for (const Index point : offenders_of(part, flaws)) {
      if (!inset.deepen(point, std::max(gap, inset.depth(point)) / 2)) return barely;
    }
    std::optional<Trim> trim = inset.finish(model);
    if (!trim) return barely;
    for (std::size_t point = 0; point < part.points.size(); ++point) {
      const auto move = trim->moves.find(part.vertex_of[point]);
      trimmed.points[point] = part.points[point] + (move != trim->moves.end() ? move->second : Vec3{});
    }
    trimmed.index();
    std::vector<Flaw> left = find_flaws(trimmed);
    if (barely) return left.empty() ? trim : barely;
    // Faces that have only just come apart take one more step, which opens the gap.
    if (left.empty()) {
      barely = std::move(trim);
    } else {
      flaws = std::move(left);
    }
  }
  return barely;
}

}  // namespace lissom::start
