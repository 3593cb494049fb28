// What VTK's legacy and XML formats share.
#pragma once

#include "lissom/io/mesh/draft.hpp"

namespace lissom::mesh_io {

/// Cell i has the nodes from ends[i - 1], or 0, up to ends[i].
struct VtkCells {
  std::vector<std::int64_t> ends;
  std::vector<Index> nodes;           ///< indices of the draft's vertices
  std::vector<std::int64_t> types;    ///< VTK's numbers
  std::vector<std::int64_t> regions;  ///< may be empty
};

enum VtkCellType : std::uint8_t { vtk_poly_vertex = 2, vtk_poly_line = 4, vtk_strip = 6, vtk_polygon = 7 };

/// The names under which meshers store each cell's region, in lower case and in order of preference.
inline constexpr std::string_view region_arrays[]{"gmsh:physical", "cellentityids", "medit:ref", "tetgen:ref",
                                                  "materialids",   "material",      "mat_id",    "region",
                                                  "blockid",       "cell_tags"};

/// A name's place among those, or their count.
std::size_t region_rank(std::string_view name);

/// Names an array of point, cell or field data as passed over.
void pass_over_vtk_array(std::string_view owner, std::string_view name, Draft& draft);

/// Throws Defect, with its name, for a type that cannot be read.
Shape vtk_shape(std::int64_t type);

/// The cells are numbered from `first_number`.
void add_vtk_cells(const VtkCells& cells, std::int64_t first_number, Draft& draft);

}  // namespace lissom::mesh_io
