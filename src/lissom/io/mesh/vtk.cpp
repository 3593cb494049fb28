// VTK's legacy format: unstructured grids and polygonal data, in the layouts before and since version 5.1.
#include "lissom/io/mesh/formats.hpp"
#include "lissom/io/mesh/vtk_arrays.hpp"

namespace lissom::mesh_io {
namespace {

class VtkReader {
 public:
  VtkReader(Scanner& file, Draft& draft) : file_(file), draft_(draft) {}

  void read() {
    read_header();
    while (file_.more()) {
      const std::string_view keyword = file_.word();
      if (is_one_of(lower_case(keyword), {"point_data", "cell_data"})) {
        file_ = file_.over({keyword.data(), keyword.size() + file_.rest().size()});
        read_vtk_attributes(file_, cells_, draft_);
        break;
      }
      read_section(keyword);
    }
    add_vtk_cells(cells_, 0, draft_);
    draft_.pass_over_lower_cells();
  }

 private:
  void read_header() {
    file_.more();
    const std::string_view first = file_.line();
    if (lower_case(first).find("vtk") == std::string::npos || !first.starts_with('#')) {
      reject(
          "a legacy VTK file starts with \"# vtk DataFile\", but this starts with {}; an XML one must end in "
          ".vtu",
          shown(first));
    }
    file_.line();
    if (file_.accept("binary")) {
      file_.use_binary(std::endian::big);
    } else {
      file_.expect("ASCII");
    }
    file_.expect("DATASET");
    if (!file_.accept("unstructured_grid") && !file_.accept("polydata")) {
      reject("the dataset {} is not supported; save it as an UNSTRUCTURED_GRID or POLYDATA",
             shown(file_.word()));
    }
  }

  void read_section(std::string_view keyword) {
    static const std::map<std::string, VtkCellType> polygonal{{"vertices", vtk_poly_vertex},
                                                              {"lines", vtk_poly_line},
                                                              {"polygons", vtk_polygon},
                                                              {"triangle_strips", vtk_strip}};
    const std::string name = lower_case(keyword);
    if (name == "points") {
      read_points();
    } else if (name == "cells" || polygonal.contains(name)) {
      read_cells();
      if (name != "cells") cells_.types.resize(cells_.ends.size(), polygonal.at(name));
    } else if (name == "cell_types") {
      read_types();
    } else if (name == "field") {
      skip_vtk_field(file_, draft_);
    } else {
      reject("expected a keyword, found {}; the last section's count may be wrong", shown(keyword));
    }
    skip_vtk_metadata(file_, name == "points" ? 3 : 1);
  }

  // Binary data starts on the line after its header.
  void start_data() {
    if (file_.is_binary()) file_.line();
  }

  void read_points() {
    const std::int64_t count = file_.promised(file_.integer(), 3, "points");
    const NumberType type = read_vtk_type(file_);
    draft_.vertices.reserve(count);
    for (std::int64_t i = 0; i < count; ++i)
      draft_.add_vertex(std::ssize(draft_.vertices), file_.point(type));
  }

  void read_cells() {
    const std::int64_t count = file_.promised(file_.integer(), 1, "cells"), size = file_.integer();
    if (file_.accept("offsets")) return read_offset_cells(count, size);
    start_data();
    const std::int64_t before = std::ssize(cells_.nodes);
    for (std::int64_t i = 0; i < count; ++i) {
      append_nodes(file_.integer(int32), int32);
      cells_.ends.push_back(std::ssize(cells_.nodes));
    }
    const std::int64_t found = count + std::ssize(cells_.nodes) - before;
    if (found < size) reject("the header promises {} numbers, but the cells hold {}", size, found);
  }

  void read_offset_cells(std::int64_t offsets, std::int64_t size) {
    const NumberType type = read_vtk_type(file_);
    if (offsets > 0) file_.skip(1, type);
    for (std::int64_t i = 1; i < offsets; ++i)
      cells_.ends.push_back(std::ssize(cells_.nodes) + file_.integer(type));
    skip_vtk_metadata(file_, 1);
    file_.expect("CONNECTIVITY");
    append_nodes(size, read_vtk_type(file_));
  }

  void append_nodes(std::int64_t count, NumberType type) {
    if (count < 0 || count > std::ssize(file_.rest()))
      reject("{} nodes are promised, but the file does not hold them", count);
    for (std::int64_t i = 0; i < count; ++i) cells_.nodes.push_back(draft_.vertex(file_.integer(type)));
  }

  void read_types() {
    const std::int64_t count = file_.promised(file_.integer(), 1, "cell types");
    start_data();
    for (std::int64_t i = 0; i < count; ++i) vtk_shape(cells_.types.emplace_back(file_.integer(int32)));
  }

  Scanner& file_;
  Draft& draft_;
  VtkCells cells_;
};

}  // namespace

void read_vtk(Scanner& file, Draft& draft) { VtkReader(file, draft).read(); }

}  // namespace lissom::mesh_io
