#pragma once

#include "lissom/geometry/mesh.hpp"
#include "lissom/io/result/array.hpp"

namespace lissom {

/// A mesh of tets, then triangles, then hexahedra, with its data, for VTK's XML format.
struct VtuGrid {
  Array points;
  std::span<const Tet> tets;
  std::span<const Triangle> triangles;
  std::span<const std::array<Index, 8>> hexahedra;  ///< round the bottom face, and then round the top
  std::vector<Array> point_data, cell_data, field_data;

  std::size_t cell_count() const { return tets.size() + triangles.size() + hexahedra.size(); }
};

/// Replaces `output` atomically. The arrays are inline in base64, so the file is well-formed XML.
void write_vtu(const std::filesystem::path& output, const VtuGrid& grid);

/// Whether `write_vtu` made the file.
bool is_our_vtu(const std::filesystem::path& path);

/// The text as it must stand between an XML attribute's double quotes.
std::string xml_escaped(std::string_view text);

}  // namespace lissom
