// One reader a format. Each takes a scanner at the start of its file and fills an empty draft.
#pragma once

#include "lissom/io/mesh/draft.hpp"
#include "lissom/io/mesh/scanner.hpp"

namespace lissom::mesh_io {

void read_abaqus(Scanner& file, Draft& draft);
void read_gmsh(Scanner& file, Draft& draft);
void read_medit(Scanner& file, Draft& draft);
void read_obj(Scanner& file, Draft& draft);
void read_ply(Scanner& file, Draft& draft);
void read_stl(Scanner& file, Draft& draft);
void read_tetgen(Scanner& file, Draft& draft);
void read_vtk(Scanner& file, Draft& draft);
void read_vtu(Scanner& file, Draft& draft);

/// Reads the numbers of `count` vertices, and leaves their indices in `nodes`.
inline void read_nodes(Scanner& file, NumberType type, std::int64_t count, const Draft& draft,
                       std::vector<Index>& nodes) {
  nodes.clear();
  for (std::int64_t i = 0; i < count; ++i) nodes.push_back(draft.vertex(file.integer(type)));
}

}  // namespace lissom::mesh_io
