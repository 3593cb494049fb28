#include "lissom/geometry/ccd.hpp"

#include "lissom/geometry/advancement.hpp"

namespace lissom {

std::optional<double> time_of_approach(const Passage& passage, double limit, double slack, double end) {
  const double time = Advancement(passage).time_at(limit, slack, end, true);
  if (time == forever) return {};
  return time;
}

}  // namespace lissom
