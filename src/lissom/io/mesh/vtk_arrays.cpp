#include "lissom/io/mesh/vtk_arrays.hpp"

namespace lissom::mesh_io {
namespace {

struct VtkArray {
  std::string_view name;
  std::string type;  // in lower case
  std::int64_t components = 1, tuples = 0;
  bool is_colour = false;  // bytes, which text gives as fractions of 255

  bool is_numeric() const { return type != "bit" && type != "variant" && !type.ends_with("string"); }
};

// In text, one a line. In binary, each after a length whose top two bits say how many bytes it takes.
void skip_vtk_strings(Scanner& file, std::int64_t count, bool are_lines) {
  for (auto left = file.promised(are_lines ? 0 : count, 1, "strings"); left > 0; --left) {
    const auto first = static_cast<unsigned char>(file.bytes(1)[0]);
    std::int64_t length = first & 0x3F;
    for (const char byte : file.bytes((8 >> (first >> 6)) - 1))
      length = length << 8 | static_cast<unsigned char>(byte);
    file.bytes(length);
  }
  for (auto left = are_lines ? count : 0; left > 0 && !file.rest().empty(); --left) file.line();
}

// Results can be most of a file, so the ends of words are counted a block at a time, without a branch.
void skip_vtk_words(Scanner& file, std::int64_t count) {
  constexpr std::int64_t block = 256;
  while (count > block && std::ssize(file.rest()) > block) {
    const char* text = file.bytes(block).data();
    std::uint8_t ends = 0;
    for (int i = 0; i < block; ++i) ends += std::uint8_t(int(text[i] > ' ') & int(text[i + 1] <= ' '));
    count -= ends;
  }
  file.skip(count, float64);
}

void skip_values(Scanner& file, const VtkArray& array) {
  const std::int64_t count = array.components * array.tuples;
  if (!array.is_numeric() && array.type != "bit") {
    skip_vtk_strings(file, count, !file.is_binary() || array.type == "variant");
  } else if (!file.is_binary()) {
    skip_vtk_words(file, count);
  } else if (array.type == "bit") {
    file.bytes((count + 7) / 8);
  } else {
    file.skip(count, number_type(array.type));
  }
  skip_vtk_metadata(file, array.components);
}

std::int64_t array_size(Scanner& file) {
  const std::int64_t size = file.integer();
  if (size < 0 || size > std::numeric_limits<Index>::max()) reject("an array cannot have the size {}", size);
  return size;
}

// Moves to the values. Those in text may follow on the same line.
void end_header(Scanner& file, const VtkArray& array) {
  if (file.is_binary() || !array.is_numeric()) file.line();
}

template <class Take>
void for_each_field_array(Scanner& file, const Take& take) {
  file.word();
  for (std::int64_t left = file.integer(); left > 0; --left) {
    VtkArray array{file.word()};
    if (array.name == "NULL_ARRAY") continue;
    array.components = array_size(file);
    array.tuples = array_size(file);
    array.type = lower_case(file.word());
    end_header(file, array);
    take(array);
  }
}

VtkArray read_attribute_header(Scanner& file, std::string_view keyword, std::int64_t tuples) {
  // The file gives the width where this has 0.
  static const std::map<std::string, int> widths{{"scalars", 1},
                                                 {"vectors", 3},
                                                 {"normals", 3},
                                                 {"tensors", 9},
                                                 {"tensors6", 6},
                                                 {"global_ids", 1},
                                                 {"pedigree_ids", 1},
                                                 {"edge_flags", 1},
                                                 {"color_scalars", 0},
                                                 {"lookup_table", 4},
                                                 {"texture_coordinates", 0}};
  const std::string kind = lower_case(keyword);
  if (!widths.contains(kind)) reject("expected an array, found {}", shown(keyword));
  VtkArray array{.name = file.word(), .components = widths.at(kind), .tuples = tuples};
  if (array.components == 0) array.components = array_size(file);
  if (kind == "lookup_table") array.tuples = array_size(file);
  array.is_colour = kind == "color_scalars" || kind == "lookup_table";
  array.type = array.is_colour ? "unsigned_char" : lower_case(file.word());
  if (kind == "scalars") {
    if (file.more_on_line()) array.components = array_size(file);
    if (file.accept("lookup_table")) file.word();
  }
  end_header(file, array);
  return array;
}

class AttributeReader {
 public:
  AttributeReader(Scanner& file, VtkCells& cells, Draft& draft) : file_(file), cells_(cells), draft_(draft) {}

  void read() {
    // Damage among the results need not cost the mesh.
    while (file_.more()) {
      try {
        read_section();
      } catch (const Defect&) {
        draft_.pass_over("data that is damaged or cut short");
        file_ = file_.over(data_);
        if (of_cells_ || !file_.skip_past("CELL_DATA")) break;
        of_cells_ = true;
        tuples_ = std::ssize(cells_.ends);
        file_.line();
      }
    }
    if (!regions_) return;
    const auto& [array, start] = *regions_;
    file_ = start;
    const NumberType type = number_type(array.type);
    const bool is_fraction = array.is_colour && !file_.is_binary();
    for (std::size_t i = 0; i < cells_.ends.size(); ++i)
      cells_.regions.push_back(is_fraction ? std::llround(255 * file_.real()) : file_.integer(type));
  }

 private:
  void read_section() {
    const std::string_view keyword = file_.word();
    const std::string name = lower_case(keyword);
    if (name == "point_data" || name == "cell_data") {
      of_cells_ = name == "cell_data";
      data_ = file_.rest();
      tuples_ = array_size(file_);
    } else if (name == "field") {
      for_each_field_array(file_, [&](const VtkArray& array) { take(array); });
    } else if (name == "lookup_table") {
      skip_values(file_, read_attribute_header(file_, keyword, tuples_));
    } else {
      take(read_attribute_header(file_, keyword, tuples_));
    }
  }

  void take(const VtkArray& array) {
    const bool is_preferred = region_rank(array.name) < region_rank(regions_ ? regions_->first.name : "");
    if (of_cells_ && is_preferred && array.components == 1 && array.tuples == std::ssize(cells_.ends) &&
        array.is_numeric() && number_type(array.type).kind != NumberType::floating) {
      if (regions_) pass_over_vtk_array("cell", regions_->first.name, draft_);
      regions_.emplace(array, file_);
    } else {
      pass_over_vtk_array(of_cells_ ? "cell" : "point", array.name, draft_);
    }
    skip_values(file_, array);
  }

  Scanner& file_;
  VtkCells& cells_;
  Draft& draft_;
  std::string_view data_;  // from the last POINT_DATA or CELL_DATA on
  bool of_cells_ = false;
  std::int64_t tuples_ = 0;
  std::optional<std::pair<VtkArray, Scanner>> regions_;
};

}  // namespace

NumberType read_vtk_type(Scanner& file) {
  const NumberType type = number_type(file.word());
  if (file.is_binary()) file.line();
  return type;
}

// An empty line ends it, but a component without a name has one too.
void skip_vtk_metadata(Scanner& file, std::int64_t components) {
  if (!file.accept("metadata")) return;
  file.line();
  for (std::string_view line = trimmed(file.line()); !line.empty(); line = trimmed(file.line())) {
    if (lower_case(line) == "component_names") skip_vtk_strings(file, components, true);
  }
}

void skip_vtk_field(Scanner& file, Draft& draft) {
  for_each_field_array(file, [&](const VtkArray& array) {
    pass_over_vtk_array("field", array.name, draft);
    skip_values(file, array);
  });
}

void read_vtk_attributes(Scanner& file, VtkCells& cells, Draft& draft) {
  AttributeReader(file, cells, draft).read();
}

}  // namespace lissom::mesh_io
