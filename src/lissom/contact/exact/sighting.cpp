#include "lissom/contact/exact/sighting.hpp"

#include "lissom/geometry/ccd.hpp"

namespace lissom {
namespace {

constexpr double cone_slack = 0.03;     // radians
constexpr double parallel_sine = 0.05;  // below which two edges have no common normal to trust
constexpr double least_facing = 0.3;    // the cosine between a pair's normal and its cores'
constexpr double near_round = 3;        // in ranges, within which every pair of a round collider is taken
constexpr double blocking = 0.25;       // of its room: a pair that has less left is taken in any case
constexpr double sound_cores = 0.35;    // of their reaches: cores that are further apart have not gone astray
constexpr int plain_changes = 6;        // after which a wavering pair no longer reaches beyond its primitives

bool is_round(const ContactSurface& surface, Index point) {
  return surface.objects[surface.object_of[point]].is_round;
}

// Whether a move like its last would not close it. A film's core leaves too little room to wait for that.
bool is_out_of_reach(const ContactSurface& surface, const Pair& pair, double gap, double range,
                     const Field& moves) {
  return gap > near_round * range && !surface.objects[surface.object_of[pair.points[0]]].is_film &&
         !surface.objects[surface.object_of[pair.points[3]]].is_film &&
         std::pow(gap - range, 2) > squared_move_of(pair, moves);
}

// Whether the edges are nearly parallel, or their lines come nearest within the margin of an end or beyond
// it.
bool miss_each_other(const PairCorners& corners, double margin) {
  const Vec3 first = corners[1] - corners[0], second = corners[3] - corners[2],
             offset = corners[2] - corners[0];
  const double a = squared_norm(first), b = dot(first, second), c = squared_norm(second),
               square = a * c - b * b;
  if (square < 0.8 * parallel_sine * parallel_sine * a * c) return true;
  const double along_first = dot(offset, first), along_second = dot(offset, second);
  const auto is_off = [&](double place, double length) {
    const double to_end = std::min(place, square - place);
    return to_end < -1e-6 * square || to_end * to_end * length < std::pow(margin * square, 2);
  };
  return is_off(c * along_first - b * along_second, a) || is_off(b * along_first - a * along_second, c);
}

// Whether the way from the cores out to the true primitives leads through each other, and if so where.
std::optional<Closest> crossing_of(const Pair& pair, const PairCorners& corners, const Field& offsets,
                                   const Vec3& cores_normal, const Closest& nearest) {
  const Primitives primitives = primitives_of(pair);
  if (distance_along(cores_normal, primitives, corners) > 0) return {};
  Passage passage{primitives, stencil_of(pair, offsets), corners};
  double depth = 0;
  for (int i = 0; i < 4; ++i) {
    depth = std::max(depth, largest_magnitude(passage.from[i]));
    passage.from[i] += corners[i];
  }
  if (nearest.distance > 0 && distance_along(nearest.normal, primitives, passage.from) > 0) return {};
  const std::optional<double> time = time_of_approach(passage, 1e-5 * depth, 1e-5 * depth);
  if (!time) return {};
  return closest(primitives, passage.at(*time));
}

}  // namespace

// The true primitives of a pair.
struct Sighter::View {
  const Pair& pair;
  const Field& points;
  const Vec3& cores_normal;
  PairCorners corners;
  Closest nearest;
  bool has_crossed = false;
  bool is_inner = false;  // neither nearest point is on a rim

  bool has_edges() const { return pair.kind == Pair::Kind::edge_edge; }

  // The way tells its side unless the nearest points are inner ones.
  std::optional<Separation> whole(const Touch& touch, const Vec3& way) const {
    return between_wholes(pair, corners, is_inner ? touch.apart.normal : way, touch.radius,
                          has_edges() ? parallel_sine : 1e-6);
  }

  // Whether the place where the wholes meet is on the primitives, but for the overhang.
  bool is_over(const Touch& touch, const Separation& whole) const {
    const double beyond = nearest.distance * nearest.distance - std::pow(whole.gap + touch.radius, 2);
    return beyond <= std::pow(overhang * touch.law.range + std::max(-whole.gap, 0.0), 2);
  }
};

Sighter::Sighter(const ContactSurface& surface, const ContactScales& scales, const Cores& cores)
    : surface_(surface), scales_(scales), cores_(cores) {
  const auto count = Index(surface.rest.size());
  const Lists faces_at = Lists::collect(count, [&](const auto& add) {
    for (Index face = 0; face < Index(surface.faces.size()); ++face) {
      for (const Index point : surface.faces[face]) add(point, face);
    }
  });
  neighbours_ = Lists::distinct(count, count, [&](Index point, const auto& add) {
    for (const Index face : faces_at[point]) {
      for (const Index other : surface.faces[face]) {
        if (other != point) add(other);
      }
    }
  });
}

double Sighter::room_of(const Pair& pair, const Separation& apart) const {
  double room = 0;
  for (int i = 0; i < pair.count(); ++i)
    room += apart.weights[i] * dot(apart.normal, cores_.offsets()[pair.points[i]]);
  for (const Index object : objects_of(surface_, pair))
    room += surface_.objects[object].radius - cores_.surface().objects[object].radius;
  return pair.count() == 1 ? room + cores_.surface().objects[surface_.object_of[pair.points[0]]].wall_depth
                           : room;
}

// No neighbour of either closest feature may be nearer along the normal.
bool Sighter::is_local_minimum(const Pair& pair, const Vec3& normal, const std::array<double, 4>& weights,
                               const Field& points) const {
  for (const auto& [begin, end, sign] :
       {std::tuple(0, pair.split(), 1.0), std::tuple(pair.split(), 4, -1.0)}) {
    std::array<Index, 3> feature{};
    int count = 0;
    for (int i = begin; i < end; ++i) {
      if (weights[i] != 0) feature[count++] = pair.points[i];
    }
    if (count == 3 || is_round(surface_, pair.points[begin])) continue;
    const Vec3 &place = points[feature[0]],
               along = count == 2 ? normalized(points[feature[1]] - place) : Vec3();
    for (const Index other : neighbours_[feature[0]]) {
      const Vec3 way = points[other] - place;
      const double nearer = -sign * dot(normal, way);
      if (nearer <= 0 ||
          nearer * nearer <= cone_slack * cone_slack * squared_norm(way - dot(way, along) * along))
        continue;
      // Primitives that share a point make no pair.
      if (const auto own = std::ranges::find(pair.points, other);
          own != pair.points.end() && sign * weights[own - pair.points.begin()] < 0)
        continue;
      if (count == 1 || std::ranges::binary_search(neighbours_[feature[1]], other)) return false;
    }
  }
  return true;
}

Sighter::AtRest Sighter::at_rest(const Pair& pair, const Separation& of_cores) const {
  const Index first = surface_.object_of[pair.points[0]], second = surface_.object_of[pair.points[3]];
  const auto radius_on = [&](const ContactSurface& surface) {
    return std::min(surface.objects[first].radius + surface.objects[second].radius, of_cores.most_radius);
  };
  const double radius = radius_on(surface_);
  return {radius, of_cores.rest_gap + radius_on(cores_.surface()) - radius};
}

Sighter::View Sighter::measure(const ActivePair& near, const Field& points, Touch& touch) const {
  const auto& [pair, of_cores] = near;
  const auto [radius, rest_gap] = at_rest(pair, of_cores);
  touch.radius = radius;
  touch.law = scales_.barrier_of(pair, rest_gap);

  const PairCorners corners = stencil_of(pair, points);
  const bool has_offsets =
      std::ranges::any_of(pair.points, [&](Index point) { return cores_.offsets()[point] != Vec3(); });
  const Closest nearest = has_offsets ? closest(primitives_of(pair), corners)
                                      : Closest{dot(of_cores.normal, between(corners, of_cores.weights)),
                                                of_cores.normal, of_cores.weights};
  const std::optional<Closest> crossing =
      has_offsets ? crossing_of(pair, corners, cores_.offsets(), of_cores.normal, nearest) : std::nullopt;
  touch.apart = less_radius(crossing.value_or(nearest), touch.radius);
  if (crossing)
    touch.apart.gap =
        std::min(dot(crossing->normal, between(corners, crossing->weights)), 0.0) - touch.radius;
  touch.shape = Touch::Shape::frozen;
  return {pair,
          points,
          of_cores.normal,
          corners,
          nearest,
          crossing.has_value(),
          std::ranges::count(touch.apart.weights, 0.0) == 0};
}

bool Sighter::takes_round(const View& view, const Touch* before, Sighting& sighting) const {
  Touch& touch = sighting.touch;
  touch.shape = Touch::Shape::closest;
  sighting.may_repeat = touch.apart.gap < near_round * touch.law.range || before != nullptr;
  if (view.has_edges() && !between_wholes(view.pair, view.corners, view.nearest.normal, 0, parallel_sine))
    return before != nullptr;
  return sighting.may_repeat ||
         ((view.is_inner || !view.has_edges()) &&
          is_local_minimum(view.pair, touch.apart.normal, touch.apart.weights, view.points));
}

bool Sighter::takes_faceted(const View& view, const Touch* before, Sighting& sighting) const {
  Touch& touch = sighting.touch;
  const bool has_edges = view.has_edges(), faces = dot(touch.apart.normal, view.cores_normal) > least_facing;
  const std::optional<Separation> whole = view.whole(touch, view.cores_normal);
  const double cosine = whole ? dot(whole->normal, touch.apart.normal) : 0;
  bool is_whole = whole && (view.is_inner || (!has_edges && cosine > 1 - cone_slack * cone_slack / 2));
  bool is_proper = faces && (!has_edges || is_whole) &&
                   ((is_whole && !has_edges) ||
                    is_local_minimum(view.pair, touch.apart.normal, touch.apart.weights, view.points));
  // The vertex at an edge's end stands for what is so near to it.
  for (int i = 0; i < 4 && has_edges && is_proper; ++i)
    is_proper = std::abs(touch.apart.weights[i]) * norm(view.corners[i] - view.corners[i ^ 1]) >
                overhang * touch.law.range;
  // Round a solid's corner the normal would swing within the gap, as where equal boxes are stacked.
  if (is_proper && !view.is_inner && !has_edges && touch.radius < touch.law.range) {
    const bool is_squared = whole && cosine > squared_corner && view.is_over(touch, *whole);
    sighting.fitness =
        is_squared ? 0.9 * cosine + (before != nullptr && before->shape == Touch::Shape::whole ? 0.05 : 0)
                   : 0;
    is_whole = is_whole || is_squared;
  }
  if (whole && is_whole) touch.apart = *whole, touch.shape = Touch::Shape::whole;
  if (is_proper || before == nullptr) return is_proper;

  if (whole && dot(whole->normal - touch.apart.normal, before->apart.normal) >= 0 &&
      std::abs(dot(whole->normal, view.cores_normal)) > least_facing) {
    sighting.is_lost = !view.is_over(touch, *whole);
    if (!sighting.is_lost || sighting.gap >= touch.law.range) {
      touch.apart = *whole, touch.shape = Touch::Shape::whole;
      return !sighting.is_lost;
    }
  }
  // Where two edges are nearly parallel, their nearest points leap from end to end.
  sighting.is_lost =
      !faces || (has_edges && !whole && !view.is_inner) || sighting.gap > overhang * touch.law.range;
  return !sighting.is_lost;
}

bool Sighter::is_surely_idle(const Pair& pair, const Separation& of_cores, const Field& points,
                             const Field& moves) const {
  const Index first = surface_.object_of[pair.points[0]], second = surface_.object_of[pair.points[3]];
  const auto &own = surface_.objects, &cores = cores_.surface().objects;
  if (!(of_cores.gap > sound_cores * (cores[first].reach + cores[second].reach))) return false;
  const auto [radius, rest_gap] = at_rest(pair, of_cores);
  const PairCorners corners = stencil_of(pair, points);
  // A film's core is its mid-surface, which the detector has measured.
  const bool is_measured = own[first].is_film && own[second].is_film;
  const double range = scales_.range_of(pair, rest_gap),
               gap = (is_measured ? of_cores.gap
                                  : distance_along(of_cores.normal, primitives_of(pair), corners)) -
                     radius;
  if (!(gap > 1.01 * too_near * range)) return false;
  if (own[first].is_round || own[second].is_round) return false;
  if (is_out_of_reach(surface_, pair, 0.99 * gap, range, moves)) return true;
  if (pair.kind == Pair::Kind::edge_edge) {
    return (is_measured && std::ranges::count(of_cores.weights, 0.0) > 0) ||
           miss_each_other(corners, 0.99 * overhang * ContactScales::edges_range * range);
  }
  const Closest nearest = is_measured ? Closest{of_cores.gap, of_cores.normal, of_cores.weights}
                                      : closest(Primitives::point_triangle, corners);
  const Vec3 across = cross(corners[2] - corners[1], corners[3] - corners[1]);
  return std::pow(dot(across, nearest.normal), 2) <
             (1 - 1.1 * cone_slack * cone_slack) * squared_norm(across) &&
         !is_local_minimum(pair, nearest.normal, nearest.weights, points);
}

Sighting Sighter::sight(const ActivePair& near, const Field& points, const Field& moves, const Touch* before,
                        const TouchRecord* record) const {
  const auto& [pair, of_cores] = near;
  Sighting sighting{
      .touch = before != nullptr ? *before : Touch{pair}, .is_taken = true, .may_repeat = before != nullptr};
  Touch& touch = sighting.touch;
  if (pair.kind == Pair::Kind::vertex_wall) {
    touch.apart = separation(surface_, pair, points);
    touch.law = scales_.barrier_of(pair);
    sighting.gap = touch.apart.gap;
  } else {
    const View view = measure(near, points, touch);
    sighting.gap = touch.apart.gap;
    if (!view.has_crossed && (is_round(surface_, pair.points[0]) || is_round(surface_, pair.points[3]))) {
      sighting.is_taken = takes_round(view, before, sighting);
    } else if (record == nullptr || record->changes < wavering_changes) {
      sighting.is_taken = takes_faceted(view, before, sighting);
    } else {
      const bool stays_whole = record->shape == Touch::Shape::whole && record->changes < plain_changes &&
                               sighting.gap < 2 * overhang * touch.law.range;
      if (const auto whole = view.whole(touch, record->normal); whole && (view.is_inner || stays_whole))
        touch.apart = *whole, touch.shape = Touch::Shape::whole;
      sighting.may_repeat = true;
    }
  }
  if (before == nullptr && record == nullptr && touch.shape != Touch::Shape::closest &&
      is_out_of_reach(surface_, pair, sighting.gap, touch.law.range, moves))
    sighting.is_taken = false;
  touch.room = std::max({room_of(pair, touch.apart), of_cores.gap - touch.apart.gap, touch.law.range});
  if (of_cores.gap < blocking * (of_cores.gap - sighting.gap)) {
    sighting.is_taken = sighting.may_repeat = true;
    sighting.is_lost = false;
  }
  return sighting;
}

}  // namespace lissom
