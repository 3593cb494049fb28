// STL, binary and ASCII. Normals are not read: the winding says the same.
#include "lissom/io/mesh/formats.hpp"

namespace lissom::mesh_io {
namespace {

constexpr int header_bytes = 80, triangle_bytes = 50;

// Many binary files start with "solid" too, but text has no zero byte, which any real count has.
bool is_text(Scanner file) {
  if (file.rest().substr(0, header_bytes + 4).find('\0') != std::string_view::npos) return false;
  return file.more() && lower_case(file.word()).starts_with("solid");
}

Index add_corner(Draft& draft, const Vec3& point) {
  return draft.add_vertex(std::ssize(draft.vertices) + 1, point);
}

void read_binary(Scanner& file, Draft& draft) {
  file.use_binary(std::endian::little);
  file.bytes(header_bytes);
  const std::int64_t count = file.promised(file.integer(uint32), triangle_bytes, "triangles");
  draft.vertices.reserve(3 * count);
  draft.reserve_cells(count);
  for (std::int64_t i = 0; i < count; ++i) {
    file.skip(3, float32);
    Triangle corners{};
    for (Index& corner : corners) corner = add_corner(draft, file.point(float32));
    draft.add_cell(i + 1, Shape::triangle, corners);
    file.bytes(2);
  }
  const std::string_view rest = file.rest();
  if (rest.size() >= triangle_bytes && rest.find_first_not_of('\0') != std::string_view::npos) {
    reject("the header counts {} triangles, but {} more bytes follow them; export the file again", count,
           rest.size());
  }
}

Index read_facet(Scanner& file, Draft& draft) {
  if (file.accept("normal")) file.skip(3, float32);
  file.expect("outer");
  file.expect("loop");
  std::vector<Index> corners;
  while (file.accept("vertex")) corners.push_back(add_corner(draft, file.point()));
  file.expect("endloop");
  file.expect("endfacet");
  return draft.add_cell(std::ssize(draft.shapes) + 1, Shape::polygon, corners);
}

void read_text(Scanner& file, Draft& draft) {
  while (file.more()) {
    const std::string_view opening = trimmed(file.line());
    if (!lower_case(opening).starts_with("solid")) reject("expected solid, found {}", shown(opening));
    const std::string name(unquoted(opening.substr(5)));
    while (file.accept("facet")) {
      const Index cell = read_facet(file, draft);
      if (!name.empty()) draft.group(name).cells.push_back(cell);
    }
    const std::string_view closing = file.word();
    if (const std::string word = lower_case(closing); word != "end" && !word.starts_with("endsolid")) {
      reject("expected facet or endsolid, found {}", shown(closing));
    }
    file.line();
  }
}

}  // namespace

void read_stl(Scanner& file, Draft& draft) {
  draft.is_soup = true;
  is_text(file) ? read_text(file, draft) : read_binary(file, draft);
}

}  // namespace lissom::mesh_io
