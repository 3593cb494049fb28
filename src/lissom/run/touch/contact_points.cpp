#include "lissom/run/touch/contact_points.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace lissom {

// Farthest-point clustering (Gonzalez 1985), with each squared distance weighted by the point's force.
std::vector<ContactPoint> joined_points(const std::vector<ContactPoint>& points, std::size_t most,
                                        double near) {
  struct Member {
    double force;
    std::pair<bool, double> apart{true, 0};  // from its seed: whether that is another's, and how far, squared
    std::size_t seed = 0;
  };
  std::vector<Member> members;
  members.reserve(points.size());
  for (const ContactPoint& point : points) members.push_back({norm(point.pressing)});
  const auto claim = [&](const Member& one) {
    const auto [is_strange, square] = one.apart;
    return std::pair(is_strange, one.force * (is_strange ? 1 : square > near * near ? square : 0));
  };
  std::vector<ContactPoint> joined;
  while (joined.size() < most && !members.empty()) {
    const auto next = std::ranges::max_element(members, {}, claim);
    if (!(claim(*next).second > 0)) break;
    const ContactPoint& seed = points[next - members.begin()];
    for (std::size_t i = 0; i < points.size(); ++i) {
      const std::pair apart(points[i].other != seed.other, squared_norm(points[i].place - seed.place));
      if (joined.empty() || apart < members[i].apart) members[i] = {members[i].force, apart, joined.size()};
    }
    joined.push_back({.other = seed.other});
  }
  std::vector<double> forces(joined.size());
  for (std::size_t i = 0; i < points.size() && !joined.empty(); ++i) {
    ContactPoint& sum = joined[members[i].seed];
    forces[members[i].seed] += members[i].force;
    sum.place += members[i].force * points[i].place;
    sum.pressing += points[i].pressing;
    sum.friction += points[i].friction;
  }
  for (std::size_t i = 0; i < joined.size(); ++i) joined[i].place = joined[i].place / forces[i];
  std::ranges::stable_sort(joined, std::greater(),
                           [](const ContactPoint& point) { return squared_norm(point.pressing); });
  return joined;
}

}  // namespace lissom
