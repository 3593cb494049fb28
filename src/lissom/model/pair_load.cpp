#include "lissom/model/pair_load.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace lissom {

void blend_pair_loads(std::vector<PairLoad>& later, const std::vector<PairLoad>& earlier, double fraction) {
  std::vector<PairLoad> all = std::exchange(later, {});
  const std::size_t own = all.size();
  all.insert(all.end(), earlier.begin(), earlier.end());
  for (std::size_t i = 0; i < all.size(); ++i) {
    const double share = i < own ? 1 - fraction : fraction;
    for (Vec3& force : all[i].pressing) force = share * force;
    for (Vec3& force : all[i].friction) force = share * force;
  }
  const auto key = [](const PairLoad& load) { return std::tie(load.vertices, load.owners, load.split); };
  const auto size_of = [](const PairLoad& load) {
    double size = 0;
    for (const Vec3& force : load.pressing) size += norm(force);
    return size;
  };
  std::ranges::stable_sort(all, {}, key);
  for (const PairLoad& load : all) {
    const double size = size_of(load);
    if (!(size > 0)) continue;
    if (later.empty() || key(later.back()) != key(load)) {
      later.push_back(load);
      continue;
    }
    PairLoad& sum = later.back();
    sum.time += size / (size + size_of(sum)) * (load.time - sum.time);
    for (std::size_t i = 0; i < 4; ++i) {
      sum.pressing[i] += load.pressing[i];
      sum.friction[i] += load.friction[i];
    }
  }
}

}  // namespace lissom
