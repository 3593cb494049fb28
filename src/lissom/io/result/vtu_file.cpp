#include "lissom/io/result/vtu_file.hpp"

#include <fmt/format.h>

#include "lissom/base/text.hpp"
#include "lissom/io/result/atomic_file.hpp"

namespace lissom {
namespace {

constexpr std::string_view frame_signature =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!-- Lissom frame, format ";
constexpr int frame_version = 1;
constexpr double vtk_triangle = 5, vtk_tetra = 10, vtk_hexahedron = 12;

std::string_view vtk_type(Scalar type) {
  if (type == Scalar::float64) return "Float64";
  if (type == Scalar::float32) return "Float32";
  return size_of(type) == 1 ? "UInt8" : "Int32";
}

void write_array(AtomicFile& file, const Array& array) {
  file.write(fmt::format(R"(<DataArray type="{}" Name="{}" NumberOfTuples="{}")", vtk_type(array.type),
                         xml_escaped(array.name), array.shape[0]));
  if (array.shape.size() > 1) file.write(fmt::format(R"( NumberOfComponents="{}")", array.shape[1]));
  file.write(" format=\"binary\">\n");
  std::string bytes(bytes_of(std::array<std::uint64_t, 1>{array.byte_count()}));
  for (std::size_t piece = 0; piece < array.pieces; ++piece) {
    array.append_piece(piece, bytes);
    const std::size_t whole = bytes.size() / 3 * 3;
    file.write(base64(std::string_view(bytes).substr(0, whole)));
    bytes.erase(0, whole);
  }
  file.write(base64(bytes) + "\n</DataArray>\n");
}

void write_section(AtomicFile& file, std::string_view tag, const std::vector<Array>& arrays) {
  file.write(fmt::format("<{}>\n", tag));
  for (const Array& array : arrays) write_array(file, array);
  file.write(fmt::format("</{}>\n", tag));
}

/// The indices of one array, and then those of another.
Array joined(Array first, const Array& second) {
  first.append_piece = [first, second](std::size_t piece, std::string& bytes) {
    if (piece < first.pieces) return first.append_piece(piece, bytes);
    second.append_piece(piece - first.pieces, bytes);
  };
  first.shape[0] += second.shape[0];
  first.pieces += second.pieces;
  return first;
}

std::vector<Array> cell_arrays(const VtuGrid& grid) {
  const auto corners_of = [](auto cells) {
    return index_array("connectivity", {cells.size_bytes() / sizeof(Index)}, bytes_of(cells));
  };
  const std::size_t tets = grid.tets.size(), simplices = tets + grid.triangles.size();
  const auto end_of = [=](std::size_t cell, std::span<double> end) {
    const std::size_t count = cell + 1, simple = std::min(count, simplices);
    end[0] = double(3 * simple + std::min(count, tets) + 8 * (count - simple));
  };
  const auto type_of = [=](std::size_t cell, std::span<double> type) {
    type[0] = cell < tets ? vtk_tetra : cell < simplices ? vtk_triangle : vtk_hexahedron;
  };
  return {joined(joined(corners_of(grid.tets), corners_of(grid.triangles)), corners_of(grid.hexahedra)),
          computed_array("offsets", Scalar::int32, {grid.cell_count()}, 1, end_of),
          computed_array("types", Scalar::uint8, {grid.cell_count()}, 1, type_of)};
}

}  // namespace

void write_vtu(const std::filesystem::path& output, const VtuGrid& grid) {
  AtomicFile file(output);
  file.write(fmt::format("{}{} -->\n", frame_signature, frame_version));
  file.write(
      R"(<VTKFile type="UnstructuredGrid" version="1.0" byte_order="LittleEndian" header_type="UInt64">)"
      "\n<UnstructuredGrid>\n");
  write_section(file, "FieldData", grid.field_data);
  file.write(fmt::format("<Piece NumberOfPoints=\"{}\" NumberOfCells=\"{}\">\n", grid.points.shape[0],
                         grid.cell_count()));
  write_section(file, "Points", {grid.points});
  write_section(file, "Cells", cell_arrays(grid));
  write_section(file, "PointData", grid.point_data);
  write_section(file, "CellData", grid.cell_data);
  file.write("</Piece>\n</UnstructuredGrid>\n</VTKFile>\n");
  file.commit();
}

bool is_our_vtu(const std::filesystem::path& path) {
  const std::optional<File> file = File::open(path);
  return file && file->starts_with(frame_signature);
}

std::string xml_escaped(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    switch (letter) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      default: escaped += letter;
    }
  }
  return escaped;
}

}  // namespace lissom
