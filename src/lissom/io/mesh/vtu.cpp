// VTK's XML format for unstructured grids.
#include <pugixml.hpp>

#include "lissom/io/mesh/formats.hpp"
#include "lissom/io/mesh/limits.hpp"
#include "lissom/io/mesh/vtk_cells.hpp"
#include "lissom/io/mesh/vtu_data.hpp"

namespace lissom::mesh_io {
namespace {

std::string_view attribute(const pugi::xml_node& node, const char* name) {
  return trimmed(node.attribute(name).value());
}

std::int64_t count_attribute(const pugi::xml_node& node, const char* name) {
  if (!node.attribute(name)) reject("<{}> lacks {}", node.name(), name);
  const std::int64_t count = to_integer(attribute(node, name));
  if (count < 0 || count > max_items)
    reject("{} is {}, but must be between 0 and the limit of {}", name, count, max_items);
  return count;
}

VtuEncoding encoding_of(const pugi::xml_node& root) {
  VtuEncoding encoding;
  if (attribute(root, "byte_order") == "BigEndian") encoding.order = std::endian::big;
  if (root.attribute("header_type")) encoding.header_type = number_type(attribute(root, "header_type"));
  const std::string_view compressor = attribute(root, "compressor");
  if (compressor == "vtkZLibDataCompressor") {
    encoding.compressor = Compressor::zlib;
  } else if (compressor == "vtkLZMADataCompressor") {
    encoding.compressor = Compressor::lzma;
  } else if (!compressor.empty()) {
    reject("the compressor {} is not supported; save it with ZLib, LZMA or none", shown(compressor));
  }
  return encoding;
}

class VtuReader {
 public:
  VtuReader(Scanner& file, Draft& draft) : file_(file), draft_(draft), bytes_(file.rest()) {}

  void read() {
    parse();
    root_ = document_.child("VTKFile");
    point_at(root_);
    if (!root_.child("UnstructuredGrid")) {
      reject("expected a VTKFile of the type UnstructuredGrid, found {}; save it as one",
             shown(attribute(root_, "type")));
    }
    for (const pugi::xml_node& piece : root_.child("UnstructuredGrid").children("Piece")) read_piece(piece);
    pass_over_arrays(root_.child("UnstructuredGrid").child("FieldData"), "field");
    draft_.pass_over_lower_cells();
    if (joined_ > 0)
      draft_.note("joined its pieces at {}", counted(joined_, "shared vertex", "shared vertices"));
  }

 private:
  // Appended data is not XML, so the parser gets only what precedes it.
  void parse() {
    const std::size_t underscore = bytes_.find('_', bytes_.find('>', bytes_.find("<AppendedData")));
    xml_ = bytes_.substr(0, underscore);
    if (underscore != std::string_view::npos) {
      appended_ = bytes_.substr(underscore + 1);
      xml_ += "</AppendedData></VTKFile>";
    }
    // Parsed in place and unconverted, each text lies at the same offset as in the file.
    const auto result =
        document_.load_buffer_inplace(xml_.data(), xml_.size(), pugi::parse_cdata, pugi::encoding_utf8);
    if (result) return;
    point_at(result.offset);
    reject("this is not well-formed XML: {}", lower_case(result.description()));
  }

  // Errors give the line at this place.
  void point_at(std::ptrdiff_t offset) {
    file_ = file_.over(bytes_.substr(std::clamp<std::ptrdiff_t>(offset, 0, std::ssize(bytes_))));
  }
  void point_at(const pugi::xml_node& node) { point_at(node.offset_debug()); }

  // Calls `read(values, type)` with a scanner that holds at least `count` numbers.
  template <class Read>
  void read_array(const pugi::xml_node& array, const char* name, std::int64_t count, const Read& read) {
    if (count == 0) return;
    if (!array) reject("the piece has no array of {}", name);
    point_at(array);
    const NumberType type = number_type(attribute(array, "type"));
    const std::string_view format = attribute(array, "format"), text = array.child_value();
    if (format == "binary" || format == "appended") {
      Scanner values({}, decode(array, count * type.bytes));
      values.use_binary(encoding_of(root_).order);
      return read(values, type);
    }
    if (count > std::ssize(text))
      reject("the piece promises {} numbers for its {}, but the array holds fewer", count, name);
    file_ = file_.over(bytes_.substr(text.data() - xml_.data(), text.size()));
    read(file_, type);
    if (file_.more())
      reject("the array of {} holds more than the {} numbers that the piece promises", name, count);
  }

  std::string decode(const pugi::xml_node& array, std::int64_t size) const {
    if (attribute(array, "format") == "binary")
      return decode_array(array.child_value(), true, encoding_of(root_), size);
    const std::int64_t offset = to_integer(attribute(array, "offset"));
    if (offset < 0 || offset > std::ssize(appended_))
      reject("the offset {} is outside the {} bytes of appended data", offset, appended_.size());
    return decode_array(appended_.substr(offset), attribute(root_.child("AppendedData"), "encoding") != "raw",
                        encoding_of(root_), size);
  }

  std::vector<std::int64_t> read_integers(const pugi::xml_node& array, const char* name, std::int64_t count) {
    std::vector<std::int64_t> integers;
    read_array(array, name, count, [&](Scanner& values, NumberType type) {
      integers.resize(count);
      for (std::int64_t& integer : integers) integer = values.integer(type);
    });
    return integers;
  }

  void read_piece(const pugi::xml_node& piece) {
    point_at(piece);
    const std::int64_t point_count = count_attribute(piece, "NumberOfPoints"),
                       count = count_attribute(piece, "NumberOfCells");
    const std::vector<Index> vertices = read_points(piece.child("Points").child("DataArray"), point_count);
    const auto array = [&](const char* name) {
      return piece.child("Cells").find_child_by_attribute("DataArray", "Name", name);
    };
    VtkCells cells;
    cells.types = read_integers(array("types"), "types", count);
    std::ranges::for_each(cells.types, vtk_shape);
    cells.ends = read_integers(array("offsets"), "offsets", count);
    const std::int64_t size = count == 0 ? 0 : cells.ends.back();
    if (size < 0 || size > max_file_bytes) reject("the last offset is {}; the file is damaged", size);
    read_array(array("connectivity"), "connectivity", size, [&](Scanner& values, NumberType type) {
      cells.nodes.resize(size);
      for (Index& node : cells.nodes) {
        const std::int64_t point = values.integer(type);
        if (point < 0 || point >= point_count)
          reject("a cell uses point {}, but the piece has {}", point, point_count);
        node = vertices[point];
      }
    });
    const pugi::xml_node regions = region_array(piece);
    if (regions) cells.regions = read_integers(regions, "regions", count);
    pass_over_arrays(piece.child("PointData"), "point");
    pass_over_arrays(piece.child("CellData"), "cell", regions);
    point_at(piece);
    add_vtk_cells(cells, cells_so_far_, draft_);
    cells_so_far_ += count;
  }

  void pass_over_arrays(const pugi::xml_node& data, std::string_view owner, const pugi::xml_node& read = {}) {
    for (const pugi::xml_node& array : data.children()) {
      if (array != read && array.attribute("Name"))
        pass_over_vtk_array(owner, attribute(array, "Name"), draft_);
    }
  }

  static pugi::xml_node region_array(const pugi::xml_node& piece) {
    for (const std::string_view name : region_arrays) {
      for (const pugi::xml_node& array : piece.child("CellData").children("DataArray")) {
        if (lower_case(attribute(array, "Name")) == name &&
            attribute(array, "type").find("Int") != std::string_view::npos &&
            array.attribute("NumberOfComponents").as_int(1) == 1)
          return array;
      }
    }
    return {};
  }

  // Each piece repeats the points that it shares with others. Unjoined, the body would fall apart there.
  std::vector<Index> read_points(const pugi::xml_node& array, std::int64_t count) {
    for (; indexed_ < std::ssize(draft_.vertices); ++indexed_) {
      const Vec3& point = draft_.vertices[indexed_];
      earlier_.emplace(std::array{point.x, point.y, point.z}, indexed_);
    }
    std::vector<Index> vertices;
    read_array(array, "points", 3 * count, [&](Scanner& values, NumberType type) {
      for (std::int64_t i = 0; i < count; ++i) {
        const Vec3 point = values.point(type);
        const auto twin = is_finite(point) ? earlier_.find({point.x, point.y, point.z}) : earlier_.end();
        vertices.push_back(twin == earlier_.end() ? draft_.add_vertex(i, point) : twin->second);
        if (twin != earlier_.end()) ++joined_;
      }
    });
    return vertices;
  }

  Scanner& file_;
  Draft& draft_;
  std::string_view bytes_, appended_;
  std::string xml_;
  pugi::xml_document document_;
  pugi::xml_node root_;
  std::map<std::array<double, 3>, Index> earlier_;  // the first `indexed_` vertices
  Index indexed_ = 0;
  std::int64_t joined_ = 0, cells_so_far_ = 0;
};

}  // namespace

void read_vtu(Scanner& file, Draft& draft) { VtuReader(file, draft).read(); }

}  // namespace lissom::mesh_io
