#include "lissom/contact/start/shifts.hpp"

#include "lissom/math/disjoint_sets.hpp"
#include "lissom/math/lists.hpp"

namespace lissom::start {

std::vector<Index> solve_shifts(std::span<const Demand> demands, double tolerance, std::span<Piece> pieces) {
  const auto is_free = [&](Index piece) { return pieces[piece].freedom != Vec3{}; };
  DisjointSets sets(pieces.size());
  for (Index piece = 0; piece < Index(pieces.size()); ++piece) sets.join(piece, pieces[piece].leader);
  for (const Demand& demand : demands) {
    if (is_free(demand.first) && is_free(demand.second)) sets.join(demand.first, demand.second);
  }
  std::vector<Index> group_of;
  const Index count = sets.label(group_of);
  const Lists members = Lists::by_label(count, group_of);
  const Lists groups = Lists::collect(count, [&](const auto& add) {
    for (Index i = 0; i < Index(demands.size()); ++i) {
      add(group_of[is_free(demands[i].first) ? demands[i].first : demands[i].second], i);
    }
  });

  for (Piece& piece : pieces) piece.shift = {};
  // Hildreth's method: each demand in turn pushes its two pieces apart, or takes back what it pushed too
  // much. This returns by how much its gap changed.
  std::vector<double> pushes(demands.size());
  const auto settle = [&](Index index) {
    const Demand& demand = demands[index];
    Piece &first = pieces[pieces[demand.first].leader], &second = pieces[pieces[demand.second].leader];
    const Vec3 forth = times(demand.normal, first.freedom), back = times(demand.normal, second.freedom);
    const double compliance = squared_norm(forth) + squared_norm(back);
    const double lack = demand.least - dot(demand.normal, first.shift - second.shift);
    const double push = std::max(lack / compliance, -pushes[index]);
    pushes[index] += push;
    first.shift += push * forth;
    second.shift -= push * back;
    return push * compliance;
  };
  std::vector<Index> conflicts;
  for (Index group = 0; group < count; ++group) {
    // A row of n parts settles in some n^2 sweeps. A part in a wedge under about 15 degrees does not, and
    // rightly so: it would have to slide much further than it overlaps.
    const auto parts = double(members[group].size());
    const double sweeps = std::min(200 * parts * parts, 200 + 3e8 / double(groups[group].size() + 1));
    double change = forever;
    for (int sweep = 0; sweep < sweeps && change > tolerance; ++sweep) {
      change = 0;
      for (const Index demand : groups[group]) change = std::max(change, std::abs(settle(demand)));
    }
    if (change <= tolerance) continue;
    for (const Index demand : groups[group]) {
      if (settle(demand) > std::max(tolerance, 0.01 * change)) conflicts.push_back(demand);
    }
  }
  for (Piece& piece : pieces) piece.shift = pieces[piece.leader].shift;
  return conflicts;
}

}  // namespace lissom::start
