// TetGen's .node and .ele files, and the .face file beside them if there is one.
#include <set>

#include "lissom/io/mesh/formats.hpp"

namespace lissom::mesh_io {
namespace {

std::filesystem::path sibling(std::filesystem::path path, std::string extension) {
  const std::string own = path.extension().string();
  if (own != lower_case(own))
    std::ranges::transform(extension, extension.begin(),
                           [](char c) { return c == '.' ? c : char(c - 'a' + 'A'); });
  return path.replace_extension(extension);
}

std::int64_t integer_or(Scanner& file, std::int64_t otherwise) {
  return file.more_on_line() ? file.integer() : otherwise;
}

// Labels are real numbers in the file. Many fractional ones are a field, not a list of regions.
void add_labels(Draft& draft, int dimension, const std::vector<double>& labels) {
  constexpr std::size_t most_fractions = 100;
  const auto is_whole = [](double label) { return label == std::floor(label) && std::abs(label) < 1e15; };
  std::set<double> fractions;
  for (const double label : labels) {
    if (std::isfinite(label) && !is_whole(label)) fractions.insert(label);
    if (!std::isfinite(label) || fractions.size() > most_fractions) {
      draft.note("made no groups from the {}, which look like a field",
                 dimension == 0 ? "node markers" : "element attributes");
      return;
    }
  }
  for (Index i = 0; i < std::ssize(labels); ++i) {
    DraftGroup& group = is_whole(labels[i]) ? draft.group(dimension, std::int64_t(labels[i]))
                                            : draft.group(fmt::format("{}", labels[i]));
    (dimension == 0 ? group.vertices : group.cells).push_back(i);
  }
}

void read_vertices(Scanner& file, Draft& draft) {
  const std::int64_t count = file.promised(file.integer(), 3, "nodes");
  const std::int64_t dimension = integer_or(file, 3), attributes = integer_or(file, 0),
                     has_marker = integer_or(file, 0);
  if (dimension != 2 && dimension != 3) reject("the dimension is {}, but must be 2 or 3", dimension);
  if (attributes > 0) draft.pass_over("the attributes of the nodes");
  draft.vertices.reserve(count);
  std::vector<double> markers;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t number = file.integer();
    draft.add_vertex(number, {file.real(), file.real(), dimension == 3 ? file.real() : 0});
    file.skip(attributes, float64);
    if (has_marker != 0) markers.push_back(file.more_on_line() ? file.real() : 0);
    file.line();
  }
  if (file.more()) reject("the header counts {} nodes, but more follow: {}", count, shown(file.line()));
  draft.index_vertices();
  add_labels(draft, 0, markers);
}

void read_elements(Scanner& file, Draft& draft) {
  std::vector<double> regions;
  std::vector<Index> nodes;
  // meshio writes several blocks, each under its own header.
  do {
    const std::int64_t count = file.promised(file.integer(), 4, "elements");
    const std::int64_t size = integer_or(file, 4), attributes = integer_or(file, 0);
    if (file.more_on_line())
      reject("expected a header of three numbers; the last one's count may be too low");
    if (size != 4 && size != 10 && size != 3 && size != 6)
      reject("elements have {} nodes, but a tet has 4 or 10", size);
    if (attributes > 1) draft.pass_over("the attributes of the elements after the first");
    draft.reserve_cells(count);
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t number = file.integer();
      read_nodes(file, int32, size, draft, nodes);
      draft.add_cell(number, size % 3 == 0 ? Shape::triangle : Shape::tet, nodes);
      regions.push_back(attributes > 0 && file.more_on_line() ? file.real() : 0);
      file.line();
    }
  } while (file.more());
  if (!regions.empty()) add_labels(draft, dimension_of(draft.shapes[0]), regions);
}

void read_faces(Scanner& file, Draft& draft) {
  const std::int64_t count = file.promised(file.integer(), 4, "faces");
  if (integer_or(file, 0) == 0) return;
  std::vector<Index> corners;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t number = file.integer();
    read_nodes(file, int32, 3, draft, corners);
    // Three mid-side nodes may precede the marker, and two neighbouring tets may follow it.
    std::vector<std::int64_t> rest;
    while (file.more_on_line()) rest.push_back(file.integer());
    const std::int64_t marker = rest.empty() ? 0 : rest[rest.size() > 3 ? 3 : 0];
    if (marker != 0) draft.add_to_group(marker, draft.add_cell(number, Shape::triangle, corners));
  }
}

void pass_over_edges(Scanner& /*file*/, Draft& draft) { draft.pass_over("the .edge file"); }

}  // namespace

void read_tetgen(Scanner& file, Draft& draft) {
  const auto read = [&](const char* extension, void (*read_part)(Scanner&, Draft&), bool needed) {
    const bool given = lower_case(file.path().extension().string()) == extension;
    const std::filesystem::path path = given ? file.path() : sibling(file.path(), extension);
    if (std::error_code error; !exists(path, error)) {
      if (needed) reject("TetGen's .node and .ele files go together, but {} is missing", path.string());
      return;
    }
    Scanner part = given ? file : Scanner::open(path);
    part.allow_comments();
    part.locate_defects([&] { read_part(part, draft); });
  };
  draft.middle_order = MiddleOrder::tetgen;
  read(".node", read_vertices, true);
  read(".ele", read_elements, true);
  read(".face", read_faces, false);
  read(".edge", pass_over_edges, false);
}

}  // namespace lissom::mesh_io
