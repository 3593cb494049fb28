#include "lissom/contact/detector.hpp"

#include <cstring>

#include "lissom/contact/band.hpp"
#include "lissom/contact/narrow_phase.hpp"
#include "lissom/math/threads.hpp"

namespace lissom {
namespace {

constexpr std::size_t bands_in_a_task = 16, points_in_a_task = 4096;

// Joins the parts in the order of their pairs. Buckets by kind and first point leave little to compare.
template <class Result>
void merge(const std::vector<std::vector<Result>>& parts, std::size_t point_count,
           std::vector<Result>& results) {
  std::vector<const Result*> all;
  for (const auto& part : parts) {
    for (const Result& result : part) all.push_back(&result);
  }
  if (all.empty()) return;
  const std::size_t width = point_count / all.size() + 1, per_kind = point_count / width + 1;
  Lists order = Lists::collect(Index(3 * per_kind), [&](const auto& add) {
    for (Index i = 0; i < Index(all.size()); ++i) {
      add(Index(std::size_t(all[i]->pair.kind) * per_kind + all[i]->pair.points[0] / width), i);
    }
  });
  results.resize(all.size());
  parallel_for(order.size(), light_grain, [&](std::size_t bucket) {
    const std::size_t begin = order.first[bucket], end = order.first[bucket + 1];
    std::sort(order.items.begin() + begin, order.items.begin() + end,
              [&](Index a, Index b) { return all[a]->pair < all[b]->pair; });
    for (std::size_t i = begin; i < end; ++i) results[i] = *all[order.items[i]];
  });
}

Pair wall_pair(Index point, Index wall) {
  return {Pair::Kind::vertex_wall, {point, point, point, point}, wall};
}

void add_at_wall(const Query& query, Index wall, IndexRange points, std::vector<Touch>& touches) {
  const Collider& collider = collider_of(query.surface, wall);
  for (Index point = points.begin; point < points.end; ++point) {
    const Separation apart = wall_separation(collider, query.path.to[point]);
    if (apart.gap < query.range) touches.push_back({wall_pair(point, wall), apart});
  }
}

void add_at_wall(const Query& query, Index wall, IndexRange points, std::vector<Hit>& hits) {
  const Collider& collider = collider_of(query.surface, wall);
  const auto& [from, to] = query.path;
  for (Index point = points.begin; point < points.end; ++point) {
    const double start = wall_separation(collider, from[point]).gap;
    if (start > 0 && wall_separation(collider, to[point]).gap > query.kept * start) continue;
    const auto hit = hit_of(query.surface, wall_pair(point, wall), from, to, query.kept, query.range);
    if (hit) hits.push_back(*hit);
  }
}

}  // namespace

// Every bound holds on the whole of the last path. A new path is compared with it end by end, or with one
// end of it, and the bounds are lowered by the most that two points have drifted relative to each other.
struct Detector::Cache {
  Cache(const ContactSurface& whole, double reach)
      : surface(whole), range(reach), patches(whole), from(whole.rest), to(whole.rest) {
    from.resize(surface.vertex_of.size());
    to.resize(surface.vertex_of.size());
    shifts.assign(patches.size(), Bounds{{}, {}});
    for (Index patch = 0; patch < patches.moving(); ++patch) edge_length += patches[patch].edge_length;
    edge_length /= std::max(1, patches.moving());
    for (const Vec3& point : surface.rest) size = std::max(size, largest_magnitude(point));
    for (const auto& object : surface.objects) size = std::max(size, object.radius);
  }

  template <class Result>
  void find(const Path& path, double kept, std::vector<Result>& results) {
    results.clear();
    if (!follow(path)) return;
    const Query query{surface, patches, path, range, 1e-13 * size, kept};
    const double gap = query.gap_of_interest();
    if (!(far_bound > gap)) find_bands(query);
    awake.clear();
    for (const auto& band : bands) {
      if (band->may_close_to(gap)) awake.push_back(band.get());
    }

    const std::size_t band_tasks = (awake.size() + bands_in_a_task - 1) / bands_in_a_task;
    const std::size_t wall_tasks = surface.walls.empty() ? 0 : to.size() / points_in_a_task + 1;
    std::vector<std::vector<Result>> parts(band_tasks + wall_tasks);
    parallel_tasks(parts.size(), [&](std::size_t task) {
      if (task < band_tasks) {
        const std::size_t end = std::min(awake.size(), (task + 1) * bands_in_a_task);
        for (std::size_t i = task * bands_in_a_task; i < end; ++i) awake[i]->add(query, parts[task]);
        return;
      }
      const std::size_t begin = (task - band_tasks) * points_in_a_task;
      const IndexRange points{Index(begin), Index(std::min(to.size(), begin + points_in_a_task))};
      for (const Index wall : surface.walls) add_at_wall(query, wall, points, parts[task]);
    });
    merge(parts, surface.rest.size(), results);
  }

  // Makes this the last path, unless it is not finite.
  bool follow(const Path& path) {
    if (!is_same(from, path.from) || path.is_still()) {
      if (!move_end(path.from)) return false;
      from = to;
    }
    return path.is_still() || move_end(path.to);
  }

  bool move_end(const Field& points) {
    if (is_same(to, points)) return true;
    Bounds all{{}, {}};
    if (!measure_shifts(points)) return false;
    if (patches.moving() == patches.size()) all = {};
    for (Index patch = 0; patch < patches.moving(); ++patch) {
      all.include(shifts[patch].min);
      all.include(shifts[patch].max);
    }
    far_bound -= largest_magnitude(all.size());
    parallel_for(bands.size(), light_grain,
                 [&](std::size_t i) { bands[i]->drift(farthest(shifts[near[i][0]], shifts[near[i][1]])); });
    std::copy_n(points.begin(), to.size(), to.begin());
    return true;
  }

  bool measure_shifts(const Field& points) {
    double sum = 0, largest = size;
    for (std::size_t point = 0; point < to.size(); ++point) {
      const double magnitude =
          std::abs(points[point].x) + std::abs(points[point].y) + std::abs(points[point].z);
      sum += magnitude;
      largest = std::max(largest, magnitude);
    }
    if (!std::isfinite(sum)) return false;
    size = largest;
    parallel_for(patches.moving(), 256, [&](std::size_t patch) {
      Bounds shift;
      for (const Index point : patches[Index(patch)].points) shift.include(points[point] - to[point]);
      shifts[patch] = shift;
    });
    return true;
  }

  // Finds the patches that are near each other. Those that already were keep their band.
  void find_bands(const Query& query) {
    far_bound = 1.5 * query.above(range) + 0.25 * edge_length;
    patches.refit(query.path);
    std::vector<PatchPair> pairs = patches.near_pairs(far_bound);
    std::vector<std::unique_ptr<Band>> next;
    next.reserve(pairs.size());
    std::size_t old = 0;
    for (const PatchPair& pair : pairs) {
      while (old < near.size() && near[old] < pair) ++old;
      next.push_back(old < near.size() && near[old] == pair ? std::move(bands[old])
                                                            : std::make_unique<Band>(pair));
    }
    near = std::move(pairs);
    bands = std::move(next);
  }

  static bool is_same(const Field& kept, const Field& points) {
    return kept.empty() || std::memcmp(kept.data(), points.data(), kept.size() * sizeof(Vec3)) == 0;
  }

  const ContactSurface& surface;
  double range;
  Patches patches;
  Field from, to;              // the bodies' points on the last path
  std::vector<Bounds> shifts;  // for each patch, around its points' last moves
  double edge_length = 0;      // the bodies' mean
  double size = 0;             // no coordinate is larger
  double far_bound = 0;        // on the gap between patches that have no band
  std::vector<PatchPair> near;
  std::vector<std::unique_ptr<Band>> bands;  // one for each of `near`
  std::vector<Band*> awake;
};

Detector::Detector(const ContactSurface& surface, double range)
    : cache_(std::make_unique<Cache>(surface, range)) {}

Detector::~Detector() = default;

void Detector::find_touches(const Field& points, std::vector<Touch>& touches) {
  cache_->find({points, points}, 1, touches);
}

void Detector::find_hits(const Field& from, const Field& to, double kept, std::vector<Hit>& hits) {
  cache_->find({from, to}, kept, hits);
}

}  // namespace lissom
