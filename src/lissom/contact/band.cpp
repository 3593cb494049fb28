#include "lissom/contact/band.hpp"

#include "lissom/contact/narrow_phase.hpp"

namespace lissom {
namespace {

// The width beyond the range, in edge lengths. A band starts narrow, and widens if it does not last.
constexpr double first_width = 0.25, later_width = 0.9, other_width = 0.4;

// The share of the width that the patches drift before they are compared with the snapshot again.
constexpr double stale_share = 0.1;

template <class Primitive>
struct Boxed {
  Primitive points;
  MovingBox box;
};

// The primitives that come near a patch.
template <class Primitive>
void select(const std::vector<Primitive>& primitives, const Path& path, const MovingBox& other, double width,
            std::vector<Boxed<Primitive>>& near) {
  near.clear();
  for (const Primitive& primitive : primitives) {
    const MovingBox box = path.box_of(primitive);
    if (come_within(width, box, other)) near.push_back({primitive, box});
  }
}

template <class First, class Second>
bool share_a_point(const First& first, const Second& second) {
  bool shared = false;
  for (const Index a : first) {
    for (const Index b : second) shared |= a == b;
  }
  return shared;
}

// Two patches on a path.
class Encounter {
 public:
  Encounter(const Patch& first, const Patch& second, const Path& path, double width)
      : patches_{&first, &second},
        boxes_{path.box_of(first.points), path.box_of(second.points)},
        path_(path),
        width_(width) {}

  // Calls `found(pair)` for the pairs whose boxes come within the width.
  template <class Found>
  void each_pair(const Found& found) const {
    if (!come_within(width_, boxes_[0], boxes_[1])) return;
    const bool same = patches_[0] == patches_[1];
    for (int side = 0; side < (same ? 1 : 2); ++side) {
      match(side, patches_[side]->vertices, patches_[1 - side]->faces,
            [&](const auto& vertex, const Triangle& face) {
              found(Pair{Pair::Kind::vertex_face, {vertex[0], face[0], face[1], face[2]}});
            });
    }
    match(0, patches_[0]->edges, patches_[1]->edges, [&](const Edge& first, const Edge& second) {
      const auto [low, high] = std::minmax(first, second);
      found(Pair{Pair::Kind::edge_edge, {low[0], low[1], high[0], high[1]}});
    });
  }

 private:
  template <class First, class Second, class Found>
  void match(int side, const std::vector<First>& firsts, const std::vector<Second>& seconds,
             const Found& found) const {
    thread_local std::vector<Boxed<First>> first_room;
    thread_local std::vector<Boxed<Second>> second_room;
    select(firsts, path_, boxes_[1 - side], width_, first_room);
    if (first_room.empty()) return;
    select(seconds, path_, boxes_[side], width_, second_room);
    const bool same = static_cast<const void*>(&firsts) == &seconds;
    const std::span<const Boxed<Second>> others = second_room;
    std::size_t skipped = 0;
    for (const Boxed<First>& one : first_room) {
      for (const Boxed<Second>& other : others.subspan(same ? ++skipped : 0)) {
        if (come_within(width_, one.box, other.box) && !share_a_point(one.points, other.points)) {
          found(one.points, other.points);
        }
      }
    }
  }

  std::array<const Patch*, 2> patches_;
  std::array<MovingBox, 2> boxes_;
  const Path& path_;
  double width_;
};

double distance_along(const Vec3& direction, const Pair& pair, const Field& points) {
  return distance_along(direction, primitives_of(pair), stencil_of(pair, points));
}

}  // namespace

void Band::add(const Query& query, std::vector<Touch>& touches) {
  test_close(query, [&](Candidate& candidate) {
    const Pair& pair = candidate.pair;
    const Separation apart =
        less_radius(closest(primitives_of(pair), stencil_of(pair, query.path.to)), radius_);
    candidate.normal = apart.normal;
    candidate.bound = apart.gap + drift_;
    if (apart.gap < query.range && !is_joined(query.surface, pair)) touches.push_back({pair, apart});
  });
}

void Band::add(const Query& query, std::vector<Hit>& hits) {
  test_close(query, [&](Candidate& candidate) {
    const Pair& pair = candidate.pair;
    const Closest start = closest(primitives_of(pair), stencil_of(pair, query.path.from));
    candidate.normal = start.normal;
    const double least = bound_along_normal(candidate, query.path);
    candidate.bound = least + drift_;
    if (least > query.above(query.kept * std::clamp(start.distance - radius_, 0.0, query.range))) return;
    const auto hit = hit_of(query.surface, pair, query.path.from, query.path.to, query.kept, query.range);
    if (hit && !is_joined(query.surface, pair)) hits.push_back(*hit);
  });
}

// Calls `test` for the candidates that three bounds, each dearer than the last, all fail to rule out.
template <class Test>
void Band::test_close(const Query& query, const Test& test) {
  renew(query);
  const double gap = query.gap_of_interest(), level = gap + drift_;
  // Candidates just beyond the level get bounds of their own too, or the next small drift would wake the
  // band.
  const double ample = level + query.range;
  least_bound_ = others_bound_;
  for (Candidate& candidate : candidates_) {
    const double by_shape = bound_by_shape(candidate.distance);
    if (by_shape > ample) {
      least_bound_ = std::min(least_bound_, by_shape);
      break;
    }
    if (!(candidate.bound > level)) {
      candidate.bound = bound_along_normal(candidate, query.path) + drift_;
      if (!(candidate.bound > level)) test(candidate);
    }
    least_bound_ = std::min(least_bound_, candidate.bound);
  }
}

double Band::bound_along_normal(const Candidate& candidate, const Path& path) const {
  const double end = distance_along(candidate.normal, candidate.pair, path.to);
  if (path.is_still()) return end - radius_;
  return std::min(end, distance_along(candidate.normal, candidate.pair, path.from)) - radius_;
}

// Makes sure that the candidates are complete.
void Band::renew(const Query& query) {
  const auto is_complete = [&] { return others_bound_ - drift_ > query.gap_of_interest(); };
  if (detections_ > 0 && (drift_ >= stale_at_ || !is_complete())) compare(query);
  if (!is_complete()) detect(query);
}

void Band::compare(const Query& query) {
  const Distortion change =
      snapshot_.distortion(query.patches[patches_[0]], query.patches[patches_[1]], query.path);
  scale_ = change.scale;
  offset_ = drift_ - change.spread - radius_;
  others_bound_ = std::max(others_bound_, bound_by_shape(width_));
  stale_at_ = drift_ + stale_share * (width_ - radius_) - (change.spread - change.end_spread);
}

void Band::detect(const Query& query) {
  const Patch &first = query.patches[patches_[0]], &second = query.patches[patches_[1]];
  const double share = detections_ == 0                ? first_width
                       : first.object == second.object ? later_width
                                                       : other_width;
  const double gap = 1.5 * query.above(query.range) + share * std::min(first.edge_length, second.edge_length);
  radius_ = query.surface.objects[first.object].radius + query.surface.objects[second.object].radius;
  width_ = gap + radius_;
  drift_ = 0;
  others_bound_ = gap;
  detections_ = 1;

  candidates_.clear();
  Encounter(first, second, query.path, width_).each_pair([&](const Pair& pair) { consider(query, pair); });
  std::ranges::sort(candidates_, {}, &Candidate::distance);
  snapshot_.take(first, second, query.path.to);
  compare(query);
}

void Band::consider(const Query& query, const Pair& pair) {
  const Closest end = closest(primitives_of(pair), stencil_of(pair, query.path.to));
  double least = end.distance;
  if (!query.path.is_still()) {
    least = std::min(distance_along(end.normal, pair, query.path.from),
                     distance_along(end.normal, pair, query.path.to));
  }
  if (!(least > width_)) candidates_.push_back({pair, end.distance, least - radius_, end.normal});
}

}  // namespace lissom
