#include "lissom/model/carrier.hpp"

#include "lissom/math/threads.hpp"

namespace lissom {

void Carrier::carry(Field& values) const {
  parallel_for(sites.size(), light_grain / 2, [&](std::size_t site) {
    const std::array<double, 8> weights = trilinear_weights(sites[site].at);
    const Cell& cell = cells[sites[site].cell];
    Vec3 sum;
    for (int k = 0; k < 8; ++k) sum += weights[k] * values[corners.begin + cell.corners[k]];
    values[embedded_vertex(Index(site))] = sum;
  });
}

std::array<Index, 4> Carrier::face_of(Index sample) const {
  const auto& [cell, at] = site_of(sample);
  const int axis = at.x != 0.5 ? 0 : at.y != 0.5 ? 1 : 2;
  const int low = int(at[axis]) << axis, first = 1 << (axis + 1) % 3, second = 1 << (axis + 2) % 3;
  std::array<Index, 4> face{low, low + first, low + first + second, low + second};
  if (low == 0) std::swap(face[1], face[3]);
  for (Index& corner : face) corner = corners.begin + cells[cell].corners[corner];
  return face;
}

bool Carrier::is_lattice() const {
  std::vector<bool> is_taken(corners.size());
  for (const Site& site : std::span(sites).first(vertices.size())) {
    for_corners(site, [&](Index corner, double weight) {
      if (weight == 1) is_taken[corner - corners.begin] = true;
    });
  }
  return vertices.size() == corners.size() && std::count(is_taken.begin(), is_taken.end(), false) == 0;
}

}  // namespace lissom
