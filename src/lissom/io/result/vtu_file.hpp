#pragma once

#include "lissom/geometry/mesh.hpp"
#include "lissom/io/result/array.hpp"

namespace lissom {

/// A mesh of tets, then triangles, with its data, for VTK's XML format.
struct VtuGrid {
  Array points;
  std::span<const Tet> tets;
  std::span<const Triangle> triangles;
  std::vector<Array> point_data, cell_data, field_data;
};

/// Replaces `output` atomically. The arrays are inline in base64, so the file is well-formed XML.
void write_vtu(const std::filesystem::path& output, const VtuGrid& grid);

/// Whether `write_vtu` made the file.
bool is_our_vtu(const std::filesystem::path& path);

/// The text as it must stand between an XML attribute's double quotes.
std::string xml_escaped(std::string_view text);

}  // namespace lissom
