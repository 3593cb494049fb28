#pragma once

#include "lissom/geometry/mesh.hpp"
#include "lissom/io/result/array.hpp"

namespace lissom {

/// Cells of one kind, which their number of nodes tells: triangles, tets, hexahedra or quadratic tets. A
/// hexahedron's go round its bottom face, and then round its top.
struct VtuCells {
  template <std::size_t N>
  VtuCells(std::span<const std::array<Index, N>> cells)
      : width(N), nodes(reinterpret_cast<const Index*>(cells.data()), N * cells.size()) {}
  template <std::size_t N>
  VtuCells(const std::vector<std::array<Index, N>>& cells) : VtuCells(std::span(cells)) {}

  std::size_t width;
  std::span<const Index> nodes;
};

/// A mesh with its data, for VTK's XML format.
struct VtuGrid {
  Array points;
  std::vector<VtuCells> cells;
  std::vector<Array> point_data, cell_data, field_data;
};

/// Replaces `output` atomically. The arrays are inline in base64, so the file is well-formed XML.
void write_vtu(const std::filesystem::path& output, const VtuGrid& grid);

/// Whether `write_vtu` made the file.
bool is_our_vtu(const std::filesystem::path& path);

/// The text as it must stand between an XML attribute's double quotes.
std::string xml_escaped(std::string_view text);

}  // namespace lissom
