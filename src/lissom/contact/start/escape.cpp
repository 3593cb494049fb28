#include "lissom/contact/start/escape.hpp"

#include <numbers>

namespace lissom::start {
namespace {

/// How far `moving` must travel to be `reach` from `fixed` and leaving. The distance is convex in the travel,
/// so Newton's method from the far side never passes the answer.
double exit_travel(const Corners& moving, const Corners& fixed, const Vec3& direction, double reach,
                   double tolerance) {
  const auto along = [&](const Corners& corners) {
    return std::array{dot(corners[0], direction), dot(corners[1], direction), dot(corners[2], direction)};
  };
  double travel = std::ranges::max(along(fixed)) - std::ranges::min(along(moving)) + reach;
  for (int round = 0; round < 30; ++round) {
    const Nearness near = nearness(shifted(moving, travel * direction), fixed);
    const double slope = dot(near.normal, direction);
    if (near.distance - reach <= tolerance || slope <= 0) break;
    travel -= (near.distance - reach) / slope;
  }
  return travel;
}

class Search {
 public:
  Search(std::span<const Piece* const> moving, std::span<const Piece* const> others, const Vec3& freedom,
         double gap)
      : moving_(moving), others_(others), freedom_(freedom), gap_(gap), spare_((with_spare - 1) * gap) {}

  Field first_directions() const {
    Field directions;
    for (const Piece* part : moving_) {
      for (const Piece* other : others_) add_normals(*part, *other, directions);
    }
    for (int i = 0; i < 27; ++i) add({i % 3 - 1.0, i / 3 % 3 - 1.0, i / 9 % 3 - 1.0}, directions);
    return directions;
  }

  Field directions_around(const Vec3& axis, double angle) const {
    constexpr int count = 8;
    const Vec3 side = normalized(cross(axis, std::abs(axis.x) < 0.5 ? Vec3{1, 0, 0} : Vec3{0, 1, 0}));
    Field directions;
    for (int i = 0; i < count; ++i)
      add(axis + angle * (rotation(axis, 2 * std::numbers::pi * i / count) * side), directions);
    return directions;
  }

  /// Always advances the direction that has come least far, so the first to be clear is the shortest.
  std::optional<Vec3> shortest(const Field& directions, double limit, const Vec3& base = {}) const {
    constexpr int most_advances = 100'000;
    std::vector<double> travels(directions.size());
    for (int advance = 0; advance < most_advances && !travels.empty(); ++advance) {
      const auto travel = std::ranges::min_element(travels);
      if (*travel >= limit) break;
      const Vec3& direction = directions[travel - travels.begin()];
      double blocked = 0;
      for (const Piece* part : moving_) {
        for (const Piece* other : others_) {
          const Vec3 offset = part->shift - other->shift + base + *travel * direction;
          blocked = std::max(blocked, blocked_for(*part, *other, offset, direction));
        }
      }
      if (blocked == 0) return *travel * direction;
      *travel += blocked;
    }
    return {};
  }

  /// Takes back as much as it can of the move along each direction in turn, which settles it into corners.
  Vec3 tightened(Vec3 move, const Field& directions) const {
    for (const Vec3& direction : directions) {
      const double along = dot(move, direction);
      const Vec3 base = move - along * direction;
      if (const std::optional<Vec3> rest = shortest({direction}, along - 10 * spare_, base))
        move = base + *rest;
    }
    return move;
  }

 private:
  void add(const Vec3& wanted, Field& directions) const {
    const Vec3 allowed = times(wanted, freedom_);
    if (norm(allowed) <= 1e-6 * norm(wanted)) return;
    const Vec3 direction = normalized(allowed);
    const auto is_same = [&](const Vec3& known) { return squared_norm(known - direction) < 1e-12; };
    if (std::ranges::none_of(directions, is_same)) directions.push_back(direction);
  }

  void add_normals(const Piece& part, const Piece& other, Field& directions) const {
    const Vec3 offset = part.shift - other.shift;
    if (other.is_wall()) return add(gap_between(part, other, offset, gap_).normal, directions);
    const std::size_t enough = directions.size() + 32;
    int pairs_left = 200;
    find_near_faces(part, other, offset, gap_, [&](const Facet& ours, const Facet& theirs) {
      const Nearness near = nearness(ours, theirs);
      if (near.distance - part.radius - other.radius >= gap_) return false;
      for (const Vec3& normal : {unit_normal(theirs.corners), -unit_normal(theirs.corners),
                                 -unit_normal(ours.corners), near.normal}) {
        add(normal, directions);
      }
      return --pairs_left == 0 || directions.size() >= enough;
    });
    const Vec3 apart =
        offset + 0.5 * (part.bounds.min + part.bounds.max - other.bounds.min - other.bounds.max);
    add(other.surrounds() ? -apart : apart, directions);
  }

  /// A further travel over which the part is certain to clash; 0 if it is clear.
  double blocked_for(const Piece& part, const Piece& other, const Vec3& offset, const Vec3& direction) const {
    if (other.is_wall()) {
      const Gap gap = gap_between(part, other, offset, gap_);
      if (gap.width >= gap_) return 0;
      const double slope = dot(gap.normal, direction);
      return slope > 0 ? (gap_ + spare_ - gap.width) / slope : forever;
    }
    double travel = 0;
    const double reach = gap_ + part.radius + other.radius;
    const bool clashes =
        find_near_faces(part, other, offset, gap_, [&](const Facet& ours, const Facet& theirs) {
          if (nearness(ours, theirs).distance >= reach) return false;
          travel =
              std::max(spare_, exit_travel(ours.corners, theirs.corners, direction, reach + spare_, spare_));
          return true;
        });
    if (clashes) return travel;
    const std::optional<Gap> buried = burial(part, other, offset);
    return buried ? std::max(spare_, -buried->width) : 0;
  }

  std::span<const Piece*const> moving_, others_;
  Vec3 freedom_;
  double gap_, spare_;
};

}  // namespace

std::optional<Vec3> find_escape(std::span<const Piece* const> moving, std::span<const Piece* const> others,
                                const Vec3& freedom, double gap, double limit, const Vec3& preferred) {
  constexpr int most_rounds = 24;
  constexpr double finest_angle = 0.004, least_gain = 0.998;
  const Search search(moving, others, freedom, gap);
  const Field directions = search.first_directions();
  std::optional<Vec3> best = search.shortest(directions, limit);
  if (best && dot(*best, preferred) < 0)
    best = search.shortest({-normalized(*best)}, 1.01 * norm(*best)).value_or(*best);
  if (!best || norm(*best) <= 1.01 * gap) return best;
  double angle = 0.3;
  for (int round = 0; round < most_rounds && angle > finest_angle; ++round) {
    const Field around = search.directions_around(normalized(*best), angle);
    if (const std::optional<Vec3> better = search.shortest(around, least_gain * norm(*best))) {
      best = better;
    } else {
      angle /= 2;
    }
  }
  return search.tightened(*best, directions);
}

}  // namespace lissom::start
