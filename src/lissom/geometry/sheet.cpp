#include "lissom/geometry/sheet.hpp"

namespace lissom {

Mesh make_sheet(const std::array<double, 2>& size, const std::array<Index, 2>& cells) {
  const Index stride = cells[1] + 1;
  Mesh mesh;
  mesh.vertices.reserve(std::size_t(stride) * (cells[0] + 1));
  mesh.triangles.reserve(std::size_t{2} * cells[0] * cells[1]);
  for (Index i = 0; i <= cells[0]; ++i) {
    for (Index j = 0; j <= cells[1]; ++j) {
      const auto low = Index(mesh.vertices.size());
      mesh.vertices.push_back({size[0] * (double(i) / cells[0]), size[1] * (double(j) / cells[1]), 0});
      if (i == cells[0] || j == cells[1]) continue;
      const std::array<Index, 4> around{low, low + stride, low + stride + 1, low + 1};
      const int first = (i + j) % 2;  // the corner at which the diagonal begins
      mesh.triangles.push_back({around[first], around[first + 1], around[first + 2]});
      mesh.triangles.push_back({around[first], around[first + 2], around[(first + 3) % 4]});
    }
  }
  return mesh;
}

}  // namespace lissom
