// Gmsh's MSH format, versions 1, 2, 4.0 and 4.1.
#include "lissom/io/mesh/formats.hpp"

namespace lissom::mesh_io {
namespace {

// Runs of element types with one shape: the first type, and the node count of each.
struct TypeRun {
  int first;
  Shape shape;
  std::array<int, 10> nodes;
};

constexpr TypeRun type_runs[]{{4, Shape::tet, {4}},
                              {2, Shape::triangle, {3}},
                              {1, Shape::line, {2}},
                              {3, Shape::quad, {4}},
                              {5, Shape::hex, {8}},
                              {6, Shape::wedge, {6}},
                              {7, Shape::pyramid, {5}},
                              {8, Shape::line, {3}},
                              {9, Shape::triangle, {6}},
                              {10, Shape::quad, {9}},
                              {11, Shape::tet, {10}},
                              {12, Shape::hex, {27}},
                              {13, Shape::wedge, {18}},
                              {14, Shape::pyramid, {14}},
                              {15, Shape::point, {1}},
                              {16, Shape::quad, {8}},
                              {17, Shape::hex, {20}},
                              {18, Shape::wedge, {15}},
                              {19, Shape::pyramid, {13}},
                              {20, Shape::triangle, {9, 10, 12, 15, 15, 21}},
                              {26, Shape::line, {4, 5, 6}},
                              {29, Shape::tet, {20, 35, 56, 22, 28}},
                              {36, Shape::quad, {16, 25, 36, 12, 16, 20}},
                              {42, Shape::triangle, {28, 36, 45, 55, 66}},
                              {47, Shape::quad, {49, 64, 81, 100, 121}},
                              {52, Shape::triangle, {18, 21, 24, 27, 30}},
                              {57, Shape::quad, {24, 28, 32, 36, 40}},
                              {62, Shape::line, {7, 8, 9, 10, 11}},
                              {71, Shape::tet, {84, 120, 165, 220, 286}},
                              {79, Shape::tet, {34, 40, 46, 52, 58}},
                              {90, Shape::wedge, {40, 75}},
                              {92, Shape::hex, {64, 125, 216, 343, 512, 729, 1000}},
                              {99, Shape::hex, {32, 44, 56, 68, 80, 92, 104}},
                              {106, Shape::wedge, {126, 196, 288, 405, 550}},
                              {111, Shape::wedge, {24, 33, 42, 51, 60, 69, 78}},
                              {118, Shape::pyramid, {30, 55, 91, 140, 204, 285, 385}},
                              {125, Shape::pyramid, {21, 29, 37, 45, 53, 61, 69}},
                              {137, Shape::tet, {16}}};

ElementType element_type(std::int64_t type) {
  for (const TypeRun& run : type_runs) {
    const std::int64_t offset = type - run.first;
    if (offset >= 0 && offset < std::ssize(run.nodes) && run.nodes[offset] > 0)
      return {run.shape, run.nodes[offset]};
  }
  const char* name = type == 34    ? " (polygon)"
                     : type == 35  ? " (polyhedron)"
                     : type == 140 ? " (trihedron)"
                                   : "";
  reject("element type {}{} is not supported; mesh with tets, hexes, wedges or pyramids", type, name);
}

class GmshReader {
 public:
  GmshReader(Scanner& file, Draft& draft) : file_(file), draft_(draft) {}

  void read() {
    if (file_.more() && file_.rest().starts_with('(')) {
      reject(
          "this is ANSYS Fluent's format, not Gmsh's. meshio writes it for the extension .msh unless it is "
          "given file_format=\"gmsh\"; write it again so, or as .vtu");
    }
    if (!file_.rest().starts_with('$')) {
      reject("a Gmsh mesh starts with $MeshFormat, but this starts with {}; export it from Gmsh",
             shown(file_.line()));
    }
    while (file_.more()) {
      const std::string section(file_.word());
      file_.line();
      if (!section.starts_with('$')) continue;  // Gmsh itself passes over text between sections
      read_section(section);
    }
    check_groups();
  }

 private:
  enum class Version : char { v1, v2, v4_0, v4_1 };

  void read_section(const std::string& section) {
    const bool in_blocks = version_ >= Version::v4_0;
    if (section == "$MeshFormat") {
      read_format();
    } else if (section == "$PhysicalNames") {
      read_names();
    } else if (in_blocks && (section == "$Entities" || section == "$PartitionedEntities")) {
      read_entities(section != "$Entities");
    } else if (section == "$Nodes" || section == "$NOD" || section == "$ParametricNodes") {
      in_blocks ? read_node_blocks() : read_node_list(section == "$ParametricNodes");
      draft_.index_vertices();
    } else if (section == "$Elements" || section == "$ELM") {
      in_blocks ? read_element_blocks() : read_element_list();
    } else {
      return skip_section(section);
    }
    file_.expect("$End" + section.substr(1));
  }

  void skip_section(const std::string& section) {
    Scanner header = file_;
    if (!file_.skip_past("$End" + section.substr(1)))
      reject("the section {} has no end; the file may have been cut short", shown(section));
    if (is_one_of(section,
                  {"$Comments", "$Entities", "$GhostElements", "$InterpolationScheme", "$Parametrizations"}))
      return;
    // The first string of a section of data is its name.
    const bool has_name = section.ends_with("Data") && trimmed(header.line()) != "0";
    draft_.pass_over(as_utf8(section.substr(0, 40)) + (has_name ? ' ' + shown(unquoted(header.line())) : ""));
  }

  void check_groups() {
    if (version_ != Version::v2 || draft_.group_names.empty() || !draft_.numbered_groups.empty()) return;
    draft_.lost_groups = fmt::format(
        "the file names {} but puts no element in any, as Gmsh does when it saves version 2 with "
        "Mesh.SaveAll (-save_all); save it without that, or as version 4.1",
        counted(std::ssize(draft_.group_names), "physical group"));
    draft_.group_names.clear();
  }

  void read_format() {
    const double version = file_.real();
    if (!(version >= 2 && version < 3) && version != 4 && version != 4.1) {
      reject("version {} of Gmsh's format is not supported; save it as 4.1 or 2.2", version);
    }
    version_ = version < 3 ? Version::v2 : version == 4 ? Version::v4_0 : Version::v4_1;
    const bool binary = file_.integer() != 0;
    const std::int64_t width = file_.integer();
    if (!binary) return;
    if (width != 4 && width != 8) reject("the data size is {}, but must be 4 or 8", width);
    if (version_ == Version::v2) real_ = width == 4 ? float32 : float64;
    if (version_ == Version::v4_1) tag_ = size_ = width == 4 ? uint32 : uint64;
    file_.line();
    const std::string_view one = file_.bytes(4);
    if (one[0] != 1 && one[3] != 1) reject("the binary header lacks the number 1 that gives the byte order");
    file_.use_binary(one[0] == 1 ? std::endian::little : std::endian::big);
  }

  void read_names() {
    for (auto left = file_.promised(file_.integer(), 3, "names"); left > 0; --left) {
      const int dimension = checked_dimension(file_.integer());
      const std::int64_t number = file_.integer();
      const std::string_view name = unquoted(file_.line());
      if (!name.empty()) draft_.group_names[{dimension, number}] = name;
    }
  }

  static int checked_dimension(std::int64_t dimension) {
    if (dimension < 0 || dimension > 3) reject("the dimension is {}, but must be 0 to 3", dimension);
    return int(dimension);
  }

  std::int64_t read_count(std::int64_t numbers, std::string_view items) {
    return file_.promised(file_.integer(size_), numbers, items);
  }

  void read_entities(bool partitioned) {
    if (partitioned) {
      file_.skip(1, size_);
      file_.skip(2 * read_count(2, "ghost entities"), int32);
    }
    std::array<std::int64_t, 4> counts{};
    for (std::int64_t& count : counts) count = read_count(5, "entities");
    for (int dimension = 0; dimension <= 3; ++dimension) {
      for (std::int64_t i = 0; i < counts[dimension]; ++i) read_entity(dimension, partitioned);
    }
  }

  void read_entity(int dimension, bool partitioned) {
    std::vector<std::int64_t>& physicals = physicals_[{dimension, file_.integer(int32)}];
    // The wall between two partitions is listed with the groups of the volume that it cuts.
    bool is_wall = false;
    if (partitioned) {
      is_wall = file_.integer(int32) != dimension;
      file_.skip(1, int32);
      file_.skip(read_count(1, "partitions"), int32);
    }
    file_.skip(dimension == 0 && version_ == Version::v4_1 ? 3 : 6, float64);
    physicals.resize(read_count(1, "physical tags"));
    for (std::int64_t& physical : physicals) physical = std::abs(file_.integer(int32));
    if (is_wall) physicals.clear();
    if (dimension > 0) file_.skip(read_count(1, "bounding entities"), int32);
  }

  void read_node_list(bool parametric) {
    const std::int64_t count = file_.promised(file_.integer(), 4, "nodes");
    file_.line();
    draft_.vertices.reserve(count);
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t number = file_.integer(int32);
      draft_.add_vertex(number, file_.point(real_));
      if (!parametric) continue;
      const int dimension = checked_dimension(file_.integer(int32));
      file_.skip(1, int32);
      file_.skip(dimension % 3, real_);
    }
  }

  void read_element_list() {
    std::int64_t left = file_.promised(file_.integer(), 2, "elements");
    file_.line();
    draft_.reserve_cells(left);
    while (left > 0) left -= file_.is_binary() ? read_binary_run(left) : read_element_line();
  }

  std::int64_t read_binary_run(std::int64_t left) {
    const ElementType type = element_type(file_.integer(int32));
    const std::int64_t count = file_.integer(int32), tags = file_.integer(int32);
    if (count < 0 || count > left)
      reject("a run of {} elements follows, but the header leaves {}", count, left);
    for (std::int64_t i = 0; i < count; ++i) read_listed_element(file_.integer(int32), type, tags);
    return count;
  }

  std::int64_t read_element_line() {
    const std::int64_t number = file_.integer();
    const ElementType type = element_type(file_.integer());
    read_listed_element(number, type, version_ == Version::v1 ? 3 : file_.integer());
    return 1;
  }

  void read_listed_element(std::int64_t number, const ElementType& type, std::int64_t tags) {
    const std::int64_t physical = tags > 0 ? std::abs(file_.integer(int32)) : 0;
    if (tags != 0) file_.skip(tags - 1, int32);
    std::swap(nodes_, last_nodes_);
    read_nodes(file_, int32, type.nodes, draft_, nodes_);
    // An element in several groups is written once for each.
    const bool repeats =
        physical != last_physical_ && nodes_ == last_nodes_ && draft_.shapes.back() == type.shape;
    const Index cell =
        repeats ? Index(draft_.shapes.size() - 1) : draft_.add_cell(number, type.shape, nodes_);
    if (physical != 0) draft_.add_to_group(physical, cell);
    last_physical_ = physical;
  }

  // A section's counts of blocks and of items.
  std::pair<std::int64_t, std::int64_t> read_totals(std::string_view items) {
    const std::int64_t blocks = read_count(4, "blocks"), total = read_count(2, items);
    if (version_ == Version::v4_1) file_.skip(2, size_);
    return {blocks, total};
  }

  GroupNumber read_block_entity() {
    std::int64_t dimension = file_.integer(int32), number = file_.integer(int32);
    if (version_ == Version::v4_0) std::swap(dimension, number);
    return {checked_dimension(dimension), number};
  }

  void read_node_blocks() {
    const auto [blocks, total] = read_totals("nodes");
    draft_.vertices.reserve(total);
    std::vector<std::int64_t> numbers;
    for (std::int64_t block = 0; block < blocks; ++block) {
      const int dimension = read_block_entity().first;
      const int parameters = file_.integer(int32) != 0 ? dimension % 3 : 0;
      numbers.resize(read_count(4, "nodes"));
      if (version_ == Version::v4_1) {
        for (std::int64_t& number : numbers) number = file_.integer(tag_);
      }
      for (std::int64_t number : numbers) {
        if (version_ == Version::v4_0) number = file_.integer(tag_);
        draft_.add_vertex(number, file_.point());
        file_.skip(parameters, float64);
      }
    }
  }

  void read_element_blocks() {
    const auto [blocks, total] = read_totals("elements");
    draft_.reserve_cells(total);
    std::int64_t found = 0;
    for (std::int64_t block = 0; block < blocks; ++block) found += read_element_block();
    if (found < total) reject("the header promises {} elements, but the blocks hold {}", total, found);
  }

  std::int64_t read_element_block() {
    const GroupNumber entity = read_block_entity();
    const ElementType type = element_type(file_.integer(int32));
    const std::int64_t count = read_count(1 + type.nodes, "elements");
    const auto first = Index(draft_.shapes.size());
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t number = file_.integer(tag_);
      read_nodes(file_, tag_, type.nodes, draft_, nodes_);
      draft_.add_cell(number, type.shape, nodes_);
    }
    if (count == 0) return 0;
    draft_.count_members(count * physicals_[entity].size());
    for (const std::int64_t physical : physicals_[entity]) {
      std::vector<Index>& cells = draft_.group(entity.first, physical).cells;
      for (Index cell = first; cell < first + count; ++cell) cells.push_back(cell);
    }
    return count;
  }

  Scanner& file_;
  Draft& draft_;
  Version version_ = Version::v1;
  NumberType size_ = uint64, tag_ = int32, real_ = float64;
  std::map<GroupNumber, std::vector<std::int64_t>> physicals_;  // of each entity
  std::vector<Index> nodes_, last_nodes_;
  std::int64_t last_physical_ = 0;
};

}  // namespace

void read_gmsh(Scanner& file, Draft& draft) {
  draft.middle_order = MiddleOrder::gmsh;
  GmshReader(file, draft).read();
}

}  // namespace lissom::mesh_io
