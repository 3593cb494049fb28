#include "lissom/contact/detector.hpp"

#include <cstring>
#include <utility>

#include "lissom/contact/merge_pairs.hpp"
#include "lissom/contact/narrow_phase.hpp"
#include "lissom/contact/neighbours.hpp"
#include "lissom/contact/walls.hpp"
#include "lissom/geometry/box_tree.hpp"
#include "lissom/math/threads.hpp"

namespace lissom {
namespace {

constexpr std::size_t caches_in_a_task = 16, points_in_a_task = 4096;

// Some vertices of one object.
struct WallTask {
  const TrackedObject* object;
  std::span<const Index> points;
};

void add_in_caches(const Query& query, std::span<CandidateCache* const> caches,
                   std::vector<ActivePair>& active_pairs) {
  for (CandidateCache* cache : caches) cache->add(query.widened(cache->reach()), active_pairs);
}

void add_in_caches(const Query& query, std::span<CandidateCache* const> caches,
                   std::vector<Impact>& impacts) {
  Suspects suspects(query, impacts);
  for (CandidateCache* cache : caches) cache->add(query.widened(cache->reach()), suspects);
  suspects.finish();
}

// Tests the caches and the walls.
template <class Result>
void test(const Query& query, std::span<CandidateCache* const> caches, std::span<const WallTask> wall_tasks,
          Parts<Result>& parts) {
  const std::size_t cache_tasks = (caches.size() + caches_in_a_task - 1) / caches_in_a_task;
  parts.resize(cache_tasks + wall_tasks.size());
  parallel_tasks(parts.size(), [&](std::size_t task) {
    parts[task].clear();
    if (task < cache_tasks) {
      const std::size_t begin = task * caches_in_a_task;
      add_in_caches(query, caches.subspan(begin, std::min(caches_in_a_task, caches.size() - begin)),
                    parts[task]);
    } else {
      const auto& [object, points] = wall_tasks[task - cache_tasks];
      add_at_walls(query, points, object->box(), parts[task]);
    }
  });
}

// All that the box covers on its way, widened.
Bounds swept(const MovingBox& box, double margin) {
  Bounds bounds = box.from;
  bounds.include(box.to.min);
  bounds.include(box.to.max);
  return {bounds.min - Vec3{margin, margin, margin}, bounds.max + Vec3{margin, margin, margin}};
}

}  // namespace

// Every bound holds on the whole of the last path. A new path is compared with it end by end, or with its
// end alone, and the bounds are lowered by the most that two points have drifted relative to each other.
struct Detector::Cache {
  Cache(const ContactSurface& whole, double reach, double fraction)
      : surface(whole),
        range(reach),
        rest_fraction(fraction),
        from(whole.rest.begin(), whole.rest.begin() + whole.moving_points) {
    for (PatchTree& tree : PatchTree::of(surface)) objects.emplace_back(surface, std::move(tree));
    for (const Vec3& point : surface.rest) size = std::max(size, largest_magnitude(point));
    for (const auto& object : surface.objects) size = std::max(size, object.radius);
    if (!surface.walls.empty()) plan_wall_tasks();
  }

  void plan_wall_tasks() {
    vertices_at = Lists::by_label(Index(surface.objects.size()),
                                  std::span(surface.object_of).first(surface.vertex_of.size()));
    for (const TrackedObject& object : objects) {
      if (surface.model.are_excluded(surface.objects[object.tree().object()].body, -1)) continue;
      const std::span<const Index> points = vertices_at[object.tree().object()];
      for (std::size_t begin = 0; begin < points.size(); begin += points_in_a_task)
        wall_tasks.push_back(
            {&object, points.subspan(begin, std::min(points_in_a_task, points.size() - begin))});
    }
  }

  template <class Result>
  void find(const Path& path, double kept, std::vector<Result>& results, const PairScreen* screen = nullptr) {
    if (to.empty() || !take_path(path)) {
      results.clear();
      return;
    }
    const Sought sought = std::is_same_v<Result, Impact> ? Sought::impacts : Sought::active_pairs;
    const Query query{surface, kernels, sought, path, range, 1e-13 * size, kept, rest_fraction, screen};
    if (!(far_bound > query.gap_of_interest())) find_neighbours(query);
    find_caches(query);
    awake.clear();
    for (Neighbours& pair : neighbours) pair.wake(query, awake);
    auto& own_parts = std::get<Parts<Result>>(parts);
    test(query, awake, wall_tasks, own_parts);
    merge_pairs(own_parts, surface.rest.size(), results);
  }

  // Makes this the last path, unless it is not finite.
  bool take_path(const Path& path) {
    if (path.is_still() || std::memcmp(from.data(), path.from.data(), from.size() * sizeof(Vec3)) != 0) {
      if (!move_end(path.from, true)) return false;
      from = to;
      is_still = true;
      for (TrackedObject& object : objects) object.stand_still();
    }
    if (path.is_still()) return true;
    return move_end(path.to, std::exchange(is_still, false));
  }

  bool move_end(const Field& points, bool from_still) {
    if (std::memcmp(to.data(), points.data(), to.size() * sizeof(Vec3)) == 0) return true;
    std::vector<double> sizes(objects.size());
    parallel_tasks(objects.size(),
                   [&](std::size_t i) { sizes[i] = objects[i].measure(to, points, from_still); });
    if (std::ranges::max(sizes) == forever) return false;
    size = std::max(size, std::ranges::max(sizes));
    Bounds all;
    for (TrackedObject& object : objects) {
      object.accept_move();
      all.include(object.shifts().whole.min);
      all.include(object.shifts().whole.max);
    }
    if (objects.size() > 1) far_bound -= norm(all.size());
    parallel_tasks(neighbours.size(), [&](std::size_t i) { neighbours[i].drift(); });
    std::copy_n(points.begin(), to.size(), to.begin());
    return true;
  }

  // Finds the objects that are near each other. Those that were near before keep their caches.
  void find_neighbours(const Query& query) {
    parallel_tasks(objects.size(), [&](std::size_t i) {
      if (!objects[i].is_fitted()) objects[i].refit(query.path);
    });
    double least_size = forever;
    for (const TrackedObject& object : objects) {
      if (!surface.objects[object.tree().object()].is_round)
        least_size = std::min(least_size, norm(object.tree().box().from.size()));
    }
    far_bound = query.narrowest_margin() + 0.1 * least_size;
    std::vector<Neighbours> next;
    auto old = neighbours.begin();
    for (const auto& pair : near_objects()) {
      while (old != neighbours.end() && old->objects() < pair) ++old;
      const bool is_known = old != neighbours.end() && old->objects() == pair;
      next.push_back(is_known ? std::move(*old) : Neighbours(*pair[0], *pair[1], surface));
    }
    neighbours = std::move(next);
  }

  std::vector<std::array<TrackedObject*, 2>> near_objects() {
    std::vector<Bounds> reaches;
    reaches.reserve(objects.size());
    for (const TrackedObject& object : objects) {
      reaches.push_back(swept(object.tree().box(), far_bound / 2 + object.radius() +
                                                       surface.objects[object.tree().object()].reach));
    }
    const BoxTree tree(reaches);
    std::vector<std::array<TrackedObject*, 2>> pairs;
    for (Index i = 0; i < Index(objects.size()); ++i) {
      const auto meets = [&](const Bounds& box) {
        return come_within(0, {box, box}, {reaches[i], reaches[i]});
      };
      tree.find(meets, [&](Index j) {
        if (j >= i && can_meet(surface, objects[i].tree().object(), objects[j].tree().object())) {
          pairs.push_back({&objects[i], &objects[j]});
        }
        return false;
      });
    }
    std::ranges::sort(pairs);
    return pairs;
  }

  void find_caches(const Query& query) {
    std::vector<Neighbours*> incomplete;
    std::vector<TrackedObject*> unfitted;
    for (Neighbours& pair : neighbours) {
      if (pair.is_complete(query)) continue;
      incomplete.push_back(&pair);
      for (TrackedObject* object : pair.objects()) {
        if (!object->is_fitted()) unfitted.push_back(object);
      }
    }
    keep_distinct(unfitted);
    parallel_tasks(unfitted.size(), [&](std::size_t i) { unfitted[i]->refit(query.path); });
    parallel_tasks(incomplete.size(), [&](std::size_t i) { incomplete[i]->find_caches(query); });
  }

  const ContactSurface& surface;
  DetectionKernels kernels{preferred_instruction_set()};
  double range, rest_fraction;
  Field from, to = from;  // the moving points on the last path
  bool is_still = true;   // the two are the same
  double size = 0;        // no coordinate is larger
  double far_bound = 0;   // on the gap between objects that are not neighbours, less their reaches
  std::vector<TrackedObject> objects;
  Lists vertices_at;  // for each of the surface's objects, if there are walls
  std::vector<WallTask> wall_tasks;
  std::vector<Neighbours> neighbours;
  std::vector<CandidateCache*> awake;
  std::tuple<Parts<ActivePair>, Parts<Impact>> parts;  // kept for their memory
};

Detector::Detector(const ContactSurface& surface, double range, double rest_fraction)
    : cache_(std::make_unique<Cache>(surface, range, rest_fraction)) {}

Detector::~Detector() = default;

void Detector::find_active_pairs(const Field& points, std::vector<ActivePair>& active_pairs,
                                 const PairScreen* screen) {
  cache_->find({points, points}, 1, active_pairs, screen);
}

void Detector::find_impacts(const Field& from, const Field& to, double kept, std::vector<Impact>& impacts) {
  cache_->find({from, to}, kept, impacts);
}

}  // namespace lissom
