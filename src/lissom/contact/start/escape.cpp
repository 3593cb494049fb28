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
  Search(const Piece& part, std::span<const Piece* const> others, const Vec3& freedom, double gap)
      : part_(part), others_(others), freedom_(freedom), gap_(gap), spare_((with_spare - 1) * gap) {}

  Field first_directions() const {
    Field directions;
    for (const Piece* other : others_) add_normals(*other, directions);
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
      for (const Piece* other : others_) {
        blocked = std::max(blocked,
                           blocked_for(*other, offset_from(*other) + base + *travel * direction, direction));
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
  Vec3 offset_from(const Piece& other) const { return part_.shift - other.shift; }

  void add(const Vec3& wanted, Field& directions) const {
    const Vec3 allowed = times(wanted, freedom_);
    if (norm(allowed) <= 1e-6 * norm(wanted)) return;
    const Vec3 direction = normalized(allowed);
    const auto is_same = [&](const Vec3& known) { return squared_norm(known - direction) < 1e-12; };
    if (std::ranges::none_of(directions, is_same)) directions.push_back(direction);
  }

  void add_normals(const Piece& other, Field& directions) const {
    const Vec3 offset = offset_from(other);
    if (other.is_wall()) return add(gap_between(part_, other, offset, gap_).normal, directions);
    const std::size_t enough = directions.size() + 32;
    int pairs_left = 200;
    find_near_faces(part_, other, offset, gap_, [&](const Corners& ours, const Corners& theirs) {
      const Nearness near = nearness(ours, theirs);
      if (near.distance - other.radius >= gap_) return false;
      for (const Vec3& normal :
           {unit_normal(theirs), -unit_normal(theirs), -unit_normal(ours), near.normal}) {
        add(normal, directions);
      }
      return --pairs_left == 0 || directions.size() >= enough;
    });
    const Vec3 apart =
        offset + 0.5 * (part_.bounds.min + part_.bounds.max - other.bounds.min - other.bounds.max);
    add(other.surrounds() ? -apart : apart, directions);
  }

  /// A further travel over which the part is certain to clash; 0 if it is clear.
  double blocked_for(const Piece& other, const Vec3& offset, const Vec3& direction) const {
    if (other.is_wall()) {
      const Gap gap = gap_between(part_, other, offset, gap_);
      if (gap.width >= gap_) return 0;
      const double slope = dot(gap.normal, direction);
      return slope > 0 ? (gap_ + spare_ - gap.width) / slope : forever;
    }
    double travel = 0;
    const double reach = gap_ + other.radius;
    const bool clashes =
        find_near_faces(part_, other, offset, gap_, [&](const Corners& ours, const Corners& theirs) {
          if (nearness(ours, theirs).distance >= reach) return false;
          travel = std::max(spare_, exit_travel(ours, theirs, direction, reach + spare_, spare_));
          return true;
        });
    if (clashes) return travel;
    const std::optional<Gap> buried = burial(part_, other, offset);
    return buried ? std::max(spare_, -buried->width) : 0;
  }

  const Piece& part_;
  std::span<const Piece* const> others_;
  Vec3 freedom_;
  double gap_, spare_;
};

}  // namespace

std::optional<Vec3> find_escape(const Piece& part, std::span<const Piece* const> others, const Vec3& freedom,
                                double gap, double limit) {
  constexpr int most_rounds = 24;
  constexpr double finest_angle = 0.004, least_gain = 0.998;
  const Search search(part, others, freedom, gap);
  const Field directions = search.first_directions();
  std::optional<Vec3> best = search.shortest(directions, limit);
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
