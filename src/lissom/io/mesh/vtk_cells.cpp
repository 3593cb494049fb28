#include "lissom/io/mesh/vtk_cells.hpp"

#include "lissom/io/mesh/text.hpp"

namespace lissom::mesh_io {
namespace {

constexpr int empty_cell = 0, pixel = 8, voxel = 11, last_linear = 14, bezier_tet = 78;

// By VTK's number. That of a type which cannot be read is `none`.
constexpr auto vtk_shapes = [] {
  std::array<Shape, 82> shapes{};
  const auto assign = [&](Shape shape, std::initializer_list<int> types) {
    for (const int type : types) shapes[type] = shape;
  };
  assign(Shape::point, {empty_cell, 1, vtk_poly_vertex});
  assign(Shape::line, {3, vtk_poly_line, 21, 35, 68, 75});
  assign(Shape::triangle, {5, vtk_strip, 22, 34, 69, 76});
  assign(Shape::polygon, {vtk_polygon});
  assign(Shape::quad, {pixel, 9, 23, 28, 30, 70, 77});
  assign(Shape::tet, {10, 24, 71, 78});
  assign(Shape::hex, {voxel, 12, 25, 29, 33, 72, 79});
  assign(Shape::wedge, {13, 26, 31, 32, 73, 80});
  assign(Shape::pyramid, {14, 27, 37, 74, 81});
  return shapes;
}();

void add_cell(std::int64_t number, std::int64_t type, std::span<const Index> nodes, Draft& draft) {
  const Shape shape = vtk_shape(type);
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
  if (type == bezier_tet && nodes.size() == 10) draft.quadratic_tets.back().is_bezier = true;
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

Shape vtk_shape(std::int64_t type) {
  if (type >= 0 && type < std::ssize(vtk_shapes) && vtk_shapes[type] != Shape::none) return vtk_shapes[type];
  static const std::map<std::int64_t, const char*> names{{15, " (pentagonal prism)"},
                                                         {16, " (hexagonal prism)"},
                                                         {36, " (quadratic polygon)"},
                                                         {41, " (convex point set)"},
                                                         {42, " (polyhedron)"}};
  reject("cell type {}{} is not supported; apply ParaView's Tetrahedralize filter, or mesh with tets", type,
         names.contains(type) ? names.at(type) : "");
}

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
