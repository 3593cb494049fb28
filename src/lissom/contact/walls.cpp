#include "lissom/contact/walls.hpp"

#include "lissom/contact/narrow_phase.hpp"

namespace lissom {
namespace {

// Bounds on the gaps of the points in a box.
struct WallGaps {
  WallGaps(const Wall& wall, const Bounds& box, double skin, double rounding) {
    const Vec3 half = box.size() / 2, slopes = times(wall.normal, half);
    const double middle = wall_separation(wall, box.min + half, skin).gap;
    const double spread =
        (wall.is_plane ? std::abs(slopes.x) + std::abs(slopes.y) + std::abs(slopes.z) : norm(half)) +
        rounding + 1e-13 * (std::abs(wall.offset) + wall.radius);
    least = middle - spread;
    most = middle + spread;
  }

  double least, most;
};

}  // namespace

void add_at_walls(const Query& query, std::span<const Index> points, const MovingBox& box,
                  std::vector<ActivePair>& active_pairs) {
  const ContactSurface::Object& object = query.surface.objects[query.surface.object_of[points[0]]];
  const double skin = radius_at(query.surface, points[0]),
               range = query.range + object.reach + object.wall_depth;
  for (const Index wall : query.surface.walls) {
    const Wall placed(query.surface, wall, query.path.to);
    if (WallGaps(placed, box.to, skin, query.rounding).least > range) continue;
    for (const Index point : points) {
      const Separation apart = wall_separation(placed, query.path.to[point], skin);
      if (apart.gap < range) active_pairs.push_back({Pair::at_wall(point, wall), apart});
    }
  }
}

void add_at_walls(const Query& query, std::span<const Index> points, const MovingBox& box,
                  std::vector<Impact>& impacts) {
  const auto& [from, to] = query.path;
  const double skin = radius_at(query.surface, points[0]);
  for (const Index wall : query.surface.walls) {
    const Wall first(query.surface, wall, from), last(query.surface, wall, to);
    const bool turns = first.normal != last.normal;
    const WallGaps starts(first, box.from, skin, query.rounding), ends(last, box.to, skin, query.rounding);
    if (!turns && starts.least > 0 && ends.least > query.kept * starts.most) continue;
    for (const Index point : points) {
      const double start = wall_separation(first, from[point], skin).gap;
      if (!turns && start > 0 && wall_separation(last, to[point], skin).gap > query.kept * start) continue;
      const auto impact =
          impact_of(query.surface, Pair::at_wall(point, wall), from, to, query.kept, query.range);
      if (impact) impacts.push_back(*impact);
    }
  }
}

}  // namespace lissom
