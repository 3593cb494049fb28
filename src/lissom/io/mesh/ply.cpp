// The Stanford polygon format, as text and in either byte order.
#include "lissom/io/mesh/formats.hpp"

namespace lissom::mesh_io {
namespace {

struct Property {
  std::string_view name;
  NumberType type = int32, length_type = int32;
  bool is_list = false;
};

struct Element {
  std::string_view name;
  std::int64_t count = 0;
  std::vector<Property> properties;
};

Property read_property(Scanner& file) {
  Property property;
  property.is_list = file.accept("list");
  if (property.is_list) property.length_type = number_type(file.word());
  property.type = number_type(file.word());
  property.name = file.word();
  return property;
}

std::vector<Element> read_header(Scanner& file) {
  file.expect("ply");
  std::vector<Element> elements;
  std::string_view format;
  for (std::string_view keyword = file.word(); keyword != "end_header"; keyword = file.word()) {
    if (keyword == "format") format = file.word();
    if (keyword == "element") elements.push_back({file.word(), file.integer()});
    if (keyword == "property") {
      if (elements.empty()) reject("a property comes before any element");
      elements.back().properties.push_back(read_property(file));
    }
    file.line();
  }
  // Not line(): binary data may start with a byte that looks like part of a line's end.
  if (!file.skip_past("\n")) file.line();
  if (format == "binary_little_endian") {
    file.use_binary(std::endian::little);
  } else if (format == "binary_big_endian") {
    file.use_binary(std::endian::big);
  } else if (format != "ascii") {
    reject("the format is {}, but must be ascii, binary_little_endian or binary_big_endian", shown(format));
  }
  return elements;
}

// Calls `read(property)` for the properties that `wanted` names, and `finish(i)` after each item.
template <class Read, class Finish>
void read_items(Scanner& file, const Element& element, std::initializer_list<std::string_view> wanted,
                const Read& read, const Finish& finish) {
  if (element.properties.empty()) return;
  const std::int64_t count =
      file.promised(element.count, std::ssize(element.properties), shown(element.name) + " items");
  for (std::int64_t i = 0; i < count; ++i) {
    for (const Property& property : element.properties) {
      if (is_one_of(property.name, wanted)) {
        read(property);
      } else {
        file.skip(property.is_list ? file.integer(property.length_type) : 1, property.type);
      }
    }
    finish(i);
  }
}

void read_vertices(Scanner& file, const Element& element, Draft& draft) {
  for (const std::string_view name : {"x", "y"}) {
    if (std::ranges::count(element.properties, name, &Property::name) != 1)
      reject("vertices need one property {}", name);
  }
  Vec3 point;
  read_items(
      file, element, {"x", "y", "z"},
      [&](const Property& property) { point[property.name[0] - 'x'] = file.real(property.type); },
      [&](std::int64_t) { draft.add_vertex(std::ssize(draft.vertices), point); });
}

void read_strips(Scanner& file, const Property& list, std::int64_t length, Draft& draft) {
  std::vector<Index> strip;
  for (std::int64_t k = 0; k <= length; ++k) {
    if (const std::int64_t number = k < length ? file.integer(list.type) : -1; number != -1) {
      strip.push_back(draft.vertex(number));
    } else {
      draft.add_strip(std::ssize(draft.shapes), strip);
      strip.clear();
    }
  }
}

void read_faces(Scanner& file, const Element& element, Draft& draft) {
  std::vector<Index> corners;
  const auto read_list = [&](const Property& list) {
    const std::int64_t length = file.promised(file.integer(list.length_type), 1, "corners");
    if (element.name == "tristrips") return read_strips(file, list, length, draft);
    read_nodes(file, list.type, length, draft, corners);
    const Shape shape = length == 1 ? Shape::point : length == 2 ? Shape::line : Shape::polygon;
    draft.add_cell(std::ssize(draft.shapes), shape, corners);
  };
  read_items(file, element, {"vertex_indices", "vertex_index"}, read_list, [](std::int64_t) {});
}

// Whether a property is read, or only says how the mesh looks.
bool is_shape_or_display(std::string_view property) {
  return is_one_of(property, {"x", "y", "z", "vertex_indices", "vertex_index", "nx", "ny", "nz", "s", "t",
                              "u", "v", "r", "g", "b", "a", "alpha"}) ||
         property.starts_with("tex") || property.ends_with("red") || property.ends_with("green") ||
         property.ends_with("blue");
}

void pass_over_rest(const Element& element, bool is_read, Draft& draft) {
  if (element.count == 0) return;
  if (!is_read) return draft.pass_over("the element " + shown(element.name));
  for (const Property& property : element.properties) {
    if (!is_shape_or_display(property.name))
      draft.pass_over(fmt::format("the {} property {}", element.name, shown(property.name)));
  }
}

}  // namespace

void read_ply(Scanner& file, Draft& draft) {
  const std::vector<Element> elements = read_header(file);
  std::vector<std::pair<Scanner, const Element*>> before_vertices;
  for (const Element& element : elements) {
    const bool has_faces = element.name == "face" || element.name == "tristrips";
    pass_over_rest(element, has_faces || element.name == "vertex", draft);
    if (element.name == "vertex") {
      read_vertices(file, element, draft);
    } else if (has_faces && !draft.vertices.empty()) {
      read_faces(file, element, draft);
    } else {
      if (has_faces) before_vertices.emplace_back(file, &element);
      read_items(
          file, element, {}, [](const Property&) {}, [](std::int64_t) {});
    }
  }
  if (!file.is_binary() && file.more()) reject("more follows than the header counts: {}", shown(file.line()));
  for (auto& faces : before_vertices)
    faces.first.locate_defects([&] { read_faces(faces.first, *faces.second, draft); });
  draft.pass_over_lower_cells();
}

}  // namespace lissom::mesh_io
