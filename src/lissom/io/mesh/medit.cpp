// MEDIT's format (libMeshb), as text (.mesh) and binary (.meshb).
#include "lissom/io/mesh/formats.hpp"

namespace lissom::mesh_io {
namespace {

struct ElementKeyword {
  std::string_view name;
  int code;  // in binary files
  ElementType type;
};

constexpr ElementKeyword element_keywords[]{{"edges", 5, {Shape::line, 2}},
                                            {"edgesp2", 25, {Shape::line, 3}},
                                            {"triangles", 6, {Shape::triangle, 3}},
                                            {"trianglesp2", 24, {Shape::triangle, 6}},
                                            {"quadrilaterals", 7, {Shape::quad, 4}},
                                            {"quadrilateralsq2", 27, {Shape::quad, 9}},
                                            {"tetrahedra", 8, {Shape::tet, 4}},
                                            {"tetrahedrap2", 30, {Shape::tet, 10}},
                                            {"prisms", 9, {Shape::wedge, 6}},
                                            {"pentahedra", 9, {Shape::wedge, 6}},
                                            {"prismsp2", 86, {Shape::wedge, 18}},
                                            {"hexahedra", 10, {Shape::hex, 8}},
                                            {"hexaedra", 10, {Shape::hex, 8}},
                                            {"hexahedraq2", 33, {Shape::hex, 27}},
                                            {"pyramids", 49, {Shape::pyramid, 5}},
                                            {"pyramidsp2", 87, {Shape::pyramid, 14}},
                                            {"edgesp3", 92, {Shape::line, 4}},
                                            {"edgesp4", 93, {Shape::line, 5}},
                                            {"trianglesp3", 90, {Shape::triangle, 10}},
                                            {"trianglesp4", 91, {Shape::triangle, 15}},
                                            {"tetrahedrap3", 96, {Shape::tet, 20}},
                                            {"tetrahedrap4", 97, {Shape::tet, 35}}};

constexpr int dimension_code = 3, vertices_code = 4, end_code = 54;

[[noreturn]] void reject_elements(std::string_view name) {
  reject("{} is not supported; mesh with tets, hexes, wedges or pyramids of first or second order", name);
}

// Sections that hold cells, or reorder their nodes, must not be passed over like the others.
void check_unknown(std::string_view keyword) {
  if (starts_with_any(lower_case(keyword),
                      {"tetra", "hexa", "prism", "pyramid", "poly", "trianglesp", "quadrilateralsq"}))
    reject_elements(shown(keyword));
}

void check_unknown(std::int64_t code) {
  if (code == 46 || code == 47) reject_elements(code == 46 ? "Polyhedra" : "Polygons");
  if (code == 88 || code == 89 || (code >= 98 && code <= 103))
    reject_elements(fmt::format("keyword {} (third or fourth order)", code));
  if (code >= 127 && code <= 154) reject_elements(fmt::format("keyword {} (a node ordering)", code));
}

std::string keyword_name(std::int64_t code) {
  static const std::map<std::int64_t, std::string> names{
      {13, "Corners"},           {14, "Ridges"},   {15, "RequiredVertices"}, {16, "RequiredEdges"},
      {17, "RequiredTriangles"}, {59, "Tangents"}, {60, "Normals"},          {62, "SolAtVertices"}};
  return names.contains(code) ? names.at(code) : fmt::format("keyword {}", code);
}

class MeditReader {
 public:
  MeditReader(Scanner& file, Draft& draft) : file_(file), draft_(draft) {}

  void read() {
    const std::string_view start = file_.rest().substr(0, 4);
    const bool little = start == std::string_view("\1\0\0\0", 4),
               big = start == std::string_view("\0\0\0\1", 4);
    if (little || big) file_.use_binary(little ? std::endian::little : std::endian::big);
    // Many programs leave End out of a text file, but they do finish its last line.
    const bool ends_line = file_.rest().ends_with('\n');
    const bool ended = file_.is_binary() ? read_binary() : read_text() || ends_line;
    if (!ended) draft_.note("has no End keyword, so it may have been cut short");
    for (auto& section : before_vertices_) {
      section.first.locate_defects([&] { read_elements(section.first, section.second); });
    }
  }

 private:
  bool read_text() {
    file_.allow_comments();
    if (file_.accept("mfem")) reject("this is MFEM's format, not MEDIT's; save it as .vtk or .vtu");
    file_.expect("MeshVersionFormatted");
    file_.integer();
    while (file_.more()) {
      const std::string_view keyword = file_.word();
      const std::string name = lower_case(keyword);
      if (name == "end") return true;
      const auto* elements = std::ranges::find(element_keywords, name, &ElementKeyword::name);
      if (name[0] < 'a')
        reject("expected a keyword, found {}; the last section's count may be too low", shown(keyword));
      if (name == "dimension") {
        read_dimension();
      } else if (name == "vertices") {
        read_vertices();
      } else if (elements == std::end(element_keywords)) {
        check_unknown(keyword);
        draft_.pass_over(as_utf8(keyword.substr(0, 40)));
        skip_to_keyword();
      } else {
        check_order(keyword, elements->type);
        if (!read_elements_if_ready(elements->type)) skip_to_keyword();
      }
    }
    return false;
  }

  // Gmsh writes the cells for which MEDIT has no keyword under that of the first order, with all their nodes.
  void check_order(std::string_view keyword, const ElementType& type) const {
    Scanner ahead = file_;
    const std::int64_t count = ahead.integer();
    std::int64_t width = 0;
    for (ahead.more(); ahead.more_on_line() && is_digit(ahead.rest()[0]); ++width) ahead.word();
    if (width <= type.nodes + 1) return;
    std::int64_t numbers = width;
    for (; ahead.more() && is_digit(ahead.rest()[0]); ++numbers) ahead.word();
    if (numbers % width != 0 || numbers / width != count) return;
    reject(
        "the {} have {} nodes each, not {}: this is a mesh of second or higher order, for which the keyword "
        "is wrong in MEDIT's format; save it as .msh, or mesh with Mesh.ElementOrder = 1",
        keyword, width - 1, type.nodes);
  }

  void skip_to_keyword() {
    while (file_.more() && (file_.rest()[0] < 'A' || file_.rest()[0] > 'z')) {
      file_.rest()[0] == '"' ? file_.line() : file_.word();
    }
  }

  bool read_binary() {
    const std::int64_t size = std::ssize(file_.rest());
    file_.skip(1, int32);
    const std::int64_t version = file_.integer(int32);
    if (version < 1 || version > 4) reject("version {} is not supported; save it as version 1 to 4", version);
    real_ = version == 1 ? float32 : float64;
    integer_ = version == 4 ? int64 : int32;
    while (!file_.rest().empty()) {
      const std::int64_t code = file_.integer(int32);
      if (code == end_code) return true;
      const std::int64_t next = file_.integer(version >= 3 ? int64 : int32);
      read_binary_section(code);
      const std::int64_t here = size - std::ssize(file_.rest());
      if (next == 0) return true;
      if (next < here || next > size)
        reject("the next keyword is said to be at byte {}; the file is cut short or damaged", next);
      file_.bytes(next - here);
    }
    return false;
  }

  void read_binary_section(std::int64_t code) {
    const auto* elements = std::ranges::find(element_keywords, code, &ElementKeyword::code);
    if (code == dimension_code) {
      read_dimension();
    } else if (code == vertices_code) {
      read_vertices();
    } else if (elements == std::end(element_keywords)) {
      check_unknown(code);
      draft_.pass_over(keyword_name(code));
    } else {
      read_elements_if_ready(elements->type);
    }
  }

  void read_dimension() {
    dimension_ = file_.integer(int32);
    if (dimension_ != 2 && dimension_ != 3) reject("the dimension is {}, but must be 2 or 3", dimension_);
  }

  void read_vertices() {
    if (!draft_.vertices.empty()) reject("there is a second section of vertices; join the two");
    const std::int64_t count = file_.promised(file_.integer(integer_), dimension_ + 1, "vertices");
    draft_.vertices.reserve(count);
    for (Index i = 0; i < count; ++i) {
      draft_.add_vertex(i + 1,
                        {file_.real(real_), file_.real(real_), dimension_ == 3 ? file_.real(real_) : 0});
      if (const std::int64_t reference = file_.integer(integer_))
        draft_.group(0, reference).vertices.push_back(i);
    }
  }

  bool read_elements_if_ready(const ElementType& type) {
    if (draft_.vertices.empty()) {
      before_vertices_.emplace_back(file_, type);
      return false;
    }
    read_elements(file_, type);
    return true;
  }

  void read_elements(Scanner& section, const ElementType& type) {
    const std::int64_t count = section.promised(section.integer(integer_), type.nodes + 1, "elements");
    draft_.reserve_cells(count);
    std::vector<Index> nodes;
    for (std::int64_t i = 0; i < count; ++i) {
      read_nodes(section, integer_, type.nodes, draft_, nodes);
      const Index cell = draft_.add_cell(i + 1, type.shape, nodes);
      draft_.add_to_group(section.integer(integer_), cell);
    }
  }

  Scanner& file_;
  Draft& draft_;
  NumberType integer_ = int32, real_ = float64;
  std::int64_t dimension_ = 3;
  std::vector<std::pair<Scanner, ElementType>> before_vertices_;
};

}  // namespace

void read_medit(Scanner& file, Draft& draft) { MeditReader(file, draft).read(); }

}  // namespace lissom::mesh_io
