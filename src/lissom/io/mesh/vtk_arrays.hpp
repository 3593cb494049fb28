// The arrays of data in a legacy VTK file.
#pragma once

#include "lissom/io/mesh/scanner.hpp"
#include "lissom/io/mesh/vtk_cells.hpp"

namespace lissom::mesh_io {

/// Reads a type's name. Binary data starts on the next line.
NumberType read_vtk_type(Scanner& file);

/// Passes over the METADATA of an array of so many components, if any follows.
void skip_vtk_metadata(Scanner& file, std::int64_t components);

/// Names the arrays of the dataset's own FIELD, whose keyword has been read, as passed over.
void skip_vtk_field(Scanner& file, Draft& draft);

/// Reads from POINT_DATA or CELL_DATA to the file's end: the cells' regions, and the names of all else.
void read_vtk_attributes(Scanner& file, VtkCells& cells, Draft& draft);

}  // namespace lissom::mesh_io
