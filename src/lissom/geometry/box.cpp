#include "lissom/geometry/box.hpp"

namespace lissom {

Mesh make_box(const Vec3& size, const std::array<Index, 3>& cells) {
  const std::array<Index, 3> stride{(cells[1] + 1) * (cells[2] + 1), cells[2] + 1, 1};
  // Each tet walks from a cell's low corner to its high one along the axes, in one of their six orders.
  constexpr std::array<std::array<int, 2>, 6> orders{{{0, 1}, {0, 2}, {1, 0}, {1, 2}, {2, 0}, {2, 1}}};
  Mesh mesh;
  mesh.vertices.reserve(std::size_t(stride[0]) * (cells[0] + 1));
  mesh.tets.reserve(std::size_t{6} * cells[0] * cells[1] * cells[2]);
  for (Index i = 0; i <= cells[0]; ++i) {
    for (Index j = 0; j <= cells[1]; ++j) {
      for (Index k = 0; k <= cells[2]; ++k) {
        const auto low = Index(mesh.vertices.size());
        mesh.vertices.push_back(
            times(size, {double(i) / cells[0], double(j) / cells[1], double(k) / cells[2]}));
        if (i == cells[0] || j == cells[1] || k == cells[2]) continue;
        const Index high = low + stride[0] + stride[1] + stride[2];
        for (const auto& [first, second] : orders) {
          Tet tet{low, low + stride[first], low + stride[first] + stride[second], high};
          if (second != (first + 1) % 3) std::swap(tet[1], tet[2]);
          mesh.tets.push_back(tet);
        }
      }
    }
  }
  return mesh;
}

}  // namespace lissom
