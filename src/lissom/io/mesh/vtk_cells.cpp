#include "lissom/io/mesh/vtk_cells.hpp"

#include "lissom/io/mesh/text.hpp"

namespace lissom::mesh_io {
namespace {

constexpr int empty_cell = 0, pixel = 8, voxel = 11, last_linear = 14;

Shape shape_of(std::int64_t type) {
  const char* name = "";
  switch (type) {
    case empty_cell:
    case 1:
    case vtk_poly_vertex: return Shape::point;
    case 3:
    case vtk_poly_line:
    case 21:
    case 35:
    case 68:
    case 75: return Shape::line;
    case 5:
    case vtk_strip:
    case 22:
    case 34:
    case 69:
    case 76: return Shape::triangle;
    case vtk_polygon: return Shape::polygon;
    case pixel:
    case 9:
    case 23:
    case 28:
    case 30:
    case 70:
    case 77: return Shape::quad;
    case 10:
    case 24:
    case 71:
    case 78: return Shape::tet;
    case voxel:
    case 12:
    case 25:
    case 29:
    case 33:
    case 72:
    case 79: return Shape::hex;
    case 13:
    case 26:
    case 31:
    case 32:
    case 73:
    case 80: return Shape::wedge;
    case 14:
    case 27:
    case 37:
    case 74:
    case 81: return Shape::pyramid;
    case 15: name = " (pentagonal prism)"; break;
    case 16: name = " (hexagonal prism)"; break;
    case 36: name = " (quadratic polygon)"; break;
    case 41: name = " (convex point set)"; break;
    case 42: name = " (polyhedron)"; break;
    default: break;
  }
  reject("cell type {}{} is not supported; apply ParaView's Tetrahedralize filter, or mesh with tets", type,
         name);
}

void add_cell(std::int64_t number, std::int64_t type, std::span<const Index> nodes, Draft& draft) {
  const Shape shape = shape_of(type);
  const std::size_t corners = corner_count(shape);
  if (type == vtk_strip) return draft.add_strip(number, nodes);
  if (type == empty_cell || type == vtk_poly_vertex || type == vtk_poly_line) {
    for (std::size_t k = 0; k + corners <= nodes.size(); ++k)
      draft.add_cell(number, shape, nodes.subspan(k, corners));
    return;
  }
  if (type <= last_linear && shape != Shape::polygon && nodes.size() != corners &&
      !is_higher_order(shape, nodes.size())) {
    reject("cell {} has {} nodes, but its type, {}, has {}", number, nodes.size(), type, corners);
  }
  std::array<Index, 8> around{};
  if (type == pixel || type == voxel) {
    // These list their corners row by row.
    for (std::size_t k = 0; k < corners; ++k) around[k] = nodes[k ^ (k >> 1 & 1)];
    nodes = std::span(around).first(corners);
  }
  draft.add_cell(number, shape, nodes);
}

}  // namespace

std::size_t region_rank(std::string_view name) {
  return std::ranges::find(region_arrays, lower_case(name)) - std::begin(region_arrays);
}

void pass_over_vtk_array(std::string_view owner, std::string_view name, Draft& draft) {
  const bool seems_regions = region_rank(name) < std::size(region_arrays);
  draft.pass_over(fmt::format("the {} data {}{}", owner, shown(name),
                              seems_regions ? " (groups come from one cell array of integers)" : ""));
}

void check_vtk_type(std::int64_t type) { shape_of(type); }

void add_vtk_cells(const VtkCells& cells, std::int64_t first_number, Draft& draft) {
  if (cells.types.size() != cells.ends.size())
    reject("there are {} cells but {} cell types", cells.ends.size(), cells.types.size());
  draft.reserve_cells(std::ssize(cells.ends));
  std::int64_t begin = 0;
  for (std::int64_t i = 0; i < std::ssize(cells.ends); begin = cells.ends[i++]) {
    if (cells.ends[i] < begin || cells.ends[i] > std::ssize(cells.nodes)) {
      reject("cell {} ends at offset {}, which is not between {} and {}", first_number + i, cells.ends[i],
             begin, cells.nodes.size());
    }
    auto cell = Index(draft.shapes.size());
    add_cell(first_number + i, cells.types[i], std::span(cells.nodes).subspan(begin, cells.ends[i] - begin),
             draft);
    if (cells.regions.empty() || cells.regions[i] == -1) continue;  // Gmsh writes -1 for none
    for (; cell < std::ssize(draft.shapes); ++cell) draft.add_to_group(cells.regions[i], cell);
  }
}

}  // namespace lissom::mesh_io
