#include "lissom/contact/start/trim.hpp"

#include <queue>
#include "lissom/contact/start/escape.hpp"
#include "lissom/geometry/tet_shape.hpp"
#include "lissom/math/lists.hpp"

#include "lissom/contact/scales.hpp"

namespace lissom::start {
namespace {

constexpr double shallow_fraction = 0.2;  // of the edges at a point
constexpr double least_volume = 0.5;      // of a tet's own
constexpr double deepest_squeeze = 0.25;  // of a solid's thickness, from one side
constexpr double squeeze_strain = 0.4;    // with which a move fades into the material

/// Moves all nodes of each tet that shrinks too much like the one that moves most. Says whether any did.
bool carry_slivers(const Model& model, const Piece& part, Trim& trim) {
  bool has_carried = false;
  for (const Index index : part.tets) {
    Vec3 largest;
    const bool keeps_volume = model.with_nodes(index, [&](const auto& nodes) {
      auto places = gathered(model.rest, nodes);
      const double own = least_point_volume(places);
      for (std::size_t i = 0; i < nodes.size(); ++i) {
        const auto found = trim.moves.find(nodes[i]);
        if (found == trim.moves.end()) continue;
        places[i] += found->second;
        if (squared_norm(found->second) > squared_norm(largest)) largest = found->second;
      }
      return least_point_volume(places) >= least_volume * own;
    });
    if (keeps_volume) continue;
    model.for_nodes(index, [&](Index node) { trim.moves[node] = largest; });
    has_carried = true;
  }
  return has_carried;
}

bool clear_wall(const Piece& part, const Piece& wall, const Vec3& offset, double gap, Inset& inset) {
  for (Index point = 0; point < Index(inset.points().size()); ++point) {
    const Separation apart = wall_separation(part, wall, inset.points()[point] + offset);
    if (apart.gap < gap && !inset.move(point, with_spare * gap - apart.gap, apart.normal)) return false;
  }
  return true;
}

/// Adds the corners of a face that stand in the way of the gap. Says whether the overlap may be shallow.
bool add_offenders(const Piece& part, Index index, const Inset& inset, const Piece& other, const Vec3& offset,
                   double gap, std::vector<Index>& offenders) {
  const Field& points = inset.points();
  const Triangle& face = part.faces[index];
  const Corners corners = shifted({points[face[0]], points[face[1]], points[face[2]]}, offset);
  const Facet facet{corners, part.facet(index).rigids};
  const double reach = gap + part.radius + other.radius;
  const std::size_t before = offenders.size();
  for (int i = 0; i < 3; ++i) {
    if (other.is_embedded_in(facet.rigids[i]) || !other.holds(corners[i])) continue;
    if (inset.depth(face[i]) == 0 && other.distance_to(corners[i]) > inset.limit(face[i])) return false;
    offenders.push_back(face[i]);
  }
  if (offenders.size() > before) return true;
  other.find_faces(bounds_of(corners), reach, [&](Index theirs) {
    const Nearness near = nearness(facet, other.facet(theirs));
    if (near.distance >= reach) return false;
    // The corners that lag catch up first, which keeps the trim even.
    std::array<double, 3> depths{};
    for (int i = 0; i < 3; ++i) depths[i] = near.weights[i] > 1e-6 ? inset.depth(face[i]) : forever;
    for (int i = 0; i < 3; ++i) {
      if (depths[i] == std::ranges::min(depths)) offenders.push_back(face[i]);
    }
    return false;
  });
  return true;
}

/// Takes the offending points in by small steps, and looks again at the faces around them.
bool clear_surface(const Piece& part, const Piece& other, const Vec3& offset, double gap, Inset& inset) {
  const Lists faces_at = Lists::collect(Index(part.points.size()), [&](const auto& add) {
    for (Index face = 0; face < Index(part.faces.size()); ++face) {
      for (const Index corner : part.faces[face]) add(corner, face);
    }
  });
  std::vector<Index> faces(part.faces.size());
  std::iota(faces.begin(), faces.end(), 0);
  while (!faces.empty()) {
    std::vector<Index> offenders;
    for (const Index face : faces) {
      if (!add_offenders(part, face, inset, other, offset, gap, offenders)) return false;
    }
    keep_distinct(offenders);
    faces.clear();
    for (const Index point : offenders) {
      if (!inset.deepen(point, std::max(with_spare * gap / 4, inset.depth(point) / 32))) return false;
      faces.insert(faces.end(), faces_at[point].begin(), faces_at[point].end());
    }
    keep_distinct(faces);
  }
  return std::ranges::none_of(other.seeds, [&](Index seed) {
    // No trim frees a small object that lies wholly under the surface.
    const Vec3 point = other.points[seed] - offset;
    return !part.is_embedded_in(other.rigid_of[seed]) && part.holds(point) &&
           Enclosure(inset.points(), part.faces).contains(point, 0);
  });
}

}  // namespace

double Trim::depth() const {
  double most = 0;
  for (const auto& [vertex, move] : moves) most = std::max(most, norm(move));
  return most;
}

void Trim::apply(Field& places, Piece& part) const {
  for (const auto& [vertex, move] : moves) places[vertex] += move;
  for (std::size_t point = 0; point < part.points.size(); ++point) {
    if (const auto found = moves.find(part.vertex_of[point]); found != moves.end())
      part.points[point] += found->second;
  }
  part.index();
}

Inset::Inset(const Piece& part, double side)
    : part_(part),
      points_(part.points),
      inward_(points_.size()),
      depths_(points_.size()),
      limits_(points_.size()) {
  std::vector<double> edges(points_.size()), least_cosine(points_.size(), 1);
  const auto each_corner = [&](const auto& visit) {
    for (Index face = 0; face < Index(part.faces.size()); ++face) {
      const Corners corners = part.corners(face);
      const Vec3 normal = unit_normal(corners);
      for (int i = 0; i < 3; ++i) {
        visit(part.faces[face][i], normal, corners[(i + 1) % 3] - corners[i],
              corners[(i + 2) % 3] - corners[i]);
      }
    }
  };
  each_corner([&](Index point, const Vec3& normal, const Vec3& ahead, const Vec3& behind) {
    inward_[point] -= std::atan2(norm(cross(ahead, behind)), dot(ahead, behind)) * normal;
    limits_[point] += shallow_fraction * norm(ahead);
    ++edges[point];
  });
  for (Vec3& inward : inward_) inward = norm(inward) > 0 ? normalized(inward) : Vec3{};
  each_corner([&](Index point, const Vec3& normal, const Vec3& /*ahead*/, const Vec3& /*behind*/) {
    least_cosine[point] = std::min(least_cosine[point], -dot(inward_[point], normal));
  });
  for (std::size_t point = 0; point < points_.size(); ++point) {
    // A corner goes further, so that each of its faces recedes by the whole depth.
    inward_[point] = side * inward_[point] / std::max(least_cosine[point], 0.5);
    limits_[point] = limits_[point] / edges[point] + 2 * part.radius;
  }
}

void Inset::allow_squeeze(const Model& model, const Field& free) {
  const double limit = part_.is(Body::Kind::solid) ? deepest_squeeze * thickness_of(model, *part_.body) : 0;
  for (std::size_t point = 0; point < points_.size(); ++point) {
    limits_[point] = std::max(limits_[point], limit);
    const Vec3 way = times(free[part_.vertex_of[point]], inward_[point]);
    if (10 * squared_norm(way) > squared_norm(inward_[point])) inward_[point] = way;
  }
}

bool Inset::move(Index point, double step, const Vec3& direction) {
  points_[point] += step * direction;
  depths_[point] += step;
  return depths_[point] <= limits_[point];
}

std::optional<Trim> Inset::finish(const Model& model) const {
  constexpr int most_rounds = 10;
  Trim trim;
  for (std::size_t point = 0; point < points_.size(); ++point) {
    if (depths_[point] > 0) trim.moves[part_.vertex_of[point]] = points_[point] - part_.points[point];
  }
  for (int round = 0; round < most_rounds; ++round) {
    if (!carry_slivers(model, part_, trim)) return trim;
  }
  return {};
}

// Each node follows the point whose move, less the strain times their distance, is longest.
std::optional<Trim> Inset::squeeze(const Model& model, const Field& places, const Field& free) const {
  Field moves(places.size());
  std::priority_queue<std::tuple<double, Index, Index>>
      longest;  // a length, a node and the point that it follows
  for (Index point = 0; point < Index(points_.size()); ++point) {
    const Vec3 move = points_[point] - part_.points[point];
    if (move == Vec3()) continue;
    if (norm(move - times(free[part_.vertex_of[point]], move)) > 1e-9 * norm(move) ||
        part_.rigid_of[point] >= 0)
      return {};
    longest.emplace(norm(move), part_.vertex_of[point], point);
  }
  const Lists tets_at = Lists::collect(Index(places.size()), [&](const auto& add) {
    for (const Index tet : part_.tets) model.for_nodes(tet, [&](Index node) { add(node, tet); });
  });
  std::vector<bool> is_done(places.size());
  for (const Rigid& rigid : model.rigids) {
    for (const Index vertex : rigid.embedded) is_done[vertex] = true;
  }
  while (!longest.empty()) {
    const auto [length, vertex, point] = longest.top();
    longest.pop();
    if (is_done[vertex]) continue;
    is_done[vertex] = true;
    const Vec3 move = points_[point] - part_.points[point];
    moves[vertex] = times(free[vertex], length / norm(move) * move);
    for (const Index tet : tets_at[vertex]) {
      model.for_nodes(tet, [&, source = point](Index node) {
        const double left =
            norm(move) - squeeze_strain * norm(places[node] - places[part_.vertex_of[source]]);
        if (left > 0 && !is_done[node]) longest.emplace(left, node, source);
      });
    }
  }
  const auto volume_of = [&](const auto& nodes) {
    auto moved = gathered(places, nodes);
    for (std::size_t i = 0; i < nodes.size(); ++i) moved[i] += moves[nodes[i]];
    return least_point_volume(moved);
  };
  if (std::ranges::any_of(part_.tets, [&](Index tet) { return !(model.with_nodes(tet, volume_of) > 0); }))
    return {};
  Trim trim;
  for (Index vertex = 0; vertex < Index(moves.size()); ++vertex) {
    if (moves[vertex] != Vec3()) trim.moves[vertex] = moves[vertex];
  }
  return trim;
}

std::optional<Trim> find_trim(const Model& model, const Piece& part, const Piece& other, double gap,
                              const Vec3& preferred, const Field* places) {
  if (!part.is_soft()) return {};
  const Field free = places != nullptr ? free_axes(model) : Field();
  const Vec3 offset = part.shift - other.shift;
  const auto towards = [&](double side) {
    Inset inset(part, side);
    if (places != nullptr) inset.allow_squeeze(model, free);
    const bool is_clear = other.is_wall() ? clear_wall(part, other, offset, gap, inset)
                                          : clear_surface(part, other, offset, gap, inset);
    return !is_clear           ? std::nullopt
           : places != nullptr ? inset.squeeze(model, *places, free)
                               : inset.finish(model);
  };
  const auto cost = [&](const std::optional<Trim>& trim) {
    if (!trim) return forever;
    double along = 0;
    for (const auto& [vertex, move] : trim->moves) along += dot(move, preferred);
    return trim->depth() + (along < 0 ? gap / 2 : 0);
  };
  const std::optional<Trim> back = towards(1), front = part.is(Body::Kind::film) ? towards(-1) : std::nullopt;
  return cost(front) < cost(back) ? front : back;
}

}  // namespace lissom::start
