// The searches at planes and hollow spheres. A wall that the points' box is clear of costs no pass over them.
#pragma once

#include "lissom/contact/query.hpp"

namespace lissom {

/// The points are of one body's object, and the box holds them on the query's path.
void add_at_walls(const Query& query, std::span<const Index> points, const MovingBox& box,
                  std::vector<ActivePair>& active_pairs);
void add_at_walls(const Query& query, std::span<const Index> points, const MovingBox& box,
                  std::vector<Impact>& impacts);

}  // namespace lissom
