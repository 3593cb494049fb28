#include "lissom/io/result/vtu_file.hpp"

#include <fmt/format.h>

#include <memory>
#include "lissom/base/text.hpp"
#include "lissom/io/result/atomic_file.hpp"

namespace lissom {
namespace {

constexpr std::string_view frame_signature =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!-- Lissom frame, format ";
constexpr int frame_version = 1;

double vtk_cell_type(std::size_t width) { return width == 3 ? 5 : width == 4 ? 10 : width == 8 ? 12 : 24; }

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
  first.append_piece = [before = std::make_shared<Array>(first), second](std::size_t piece,
                                                                         std::string& bytes) {
    if (piece < before->pieces) return before->append_piece(piece, bytes);
    second.append_piece(piece - before->pieces, bytes);
  };
  first.shape[0] += second.shape[0];
  first.pieces += second.pieces;
  return first;
}

std::vector<Array> cell_arrays(const VtuGrid& grid) {
  std::vector arrays{index_array("connectivity", {0}, {}), index_array("offsets", {0}, {}),
                     computed_array("types", Scalar::uint8, {0}, 1, {})};
  for (const VtuCells& cells : grid.cells) {
    const std::size_t width = cells.width, count = cells.nodes.size() / width, before = arrays[0].shape[0];
    const auto end_of = [=](std::size_t cell, std::span<double> end) {
      end[0] = double(before + width * (cell + 1));
    };
    const auto type_of = [=](std::size_t /*cell*/, std::span<double> type) {
      type[0] = vtk_cell_type(width);
    };
    arrays = {joined(arrays[0], index_array("", {cells.nodes.size()}, bytes_of(cells.nodes))),
              joined(arrays[1], computed_array("", Scalar::int32, {count}, 1, end_of)),
              joined(arrays[2], computed_array("", Scalar::uint8, {count}, 1, type_of))};
  }
  return arrays;
}

}  // namespace

void write_vtu(const std::filesystem::path& output, const VtuGrid& grid) {
  const std::vector<Array> cells = cell_arrays(grid);
  AtomicFile file(output);
  file.write(fmt::format("{}{} -->\n", frame_signature, frame_version));
  file.write(
      R"(<VTKFile type="UnstructuredGrid" version="1.0" byte_order="LittleEndian" header_type="UInt64">)"
      "\n<UnstructuredGrid>\n");
  write_section(file, "FieldData", grid.field_data);
  file.write(fmt::format("<Piece NumberOfPoints=\"{}\" NumberOfCells=\"{}\">\n", grid.points.shape[0],
                         cells[1].shape[0]));
  write_section(file, "Points", {grid.points});
  write_section(file, "Cells", cells);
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
