#include "lissom/io/mesh/abaqus_mesh.hpp"

#include <charconv>
#include <numbers>

namespace lissom::mesh_io {
namespace {

constexpr double radians_per_degree = std::numbers::pi / 180;

// An empty or missing field is zero.
double real_at(const Fields& fields, std::size_t k) {
  return k < fields.size() && !fields[k].empty() ? to_real(fields[k]) : 0;
}

Vec3 point_at(const Fields& fields, std::size_t k) {
  return {real_at(fields, k), real_at(fields, k + 1), real_at(fields, k + 2)};
}

Vec3 direction(const Vec3& along) {
  if (!(norm(along) > 0)) reject("the points that give an axis coincide; move them apart");
  return normalized(along);
}

// The number of nodes, which follows a family's name. 0 for a type of none of these families.
int nodes_in_name(std::string_view type, std::initializer_list<std::string_view> families) {
  for (const std::string_view family : families) {
    if (!type.starts_with(family)) continue;
    const std::string_view digits = type.substr(family.size(), 2);
    int nodes = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), nodes);
    if (nodes > 0) return nodes;
  }
  return 0;
}

// A count of 0 leaves the number of nodes to the data.
ElementType element_type(const std::string& name) {
  const std::string type = lower_case(name);
  const int solid = nodes_in_name(
      type, {"c3d", "dc3d", "dcc3d", "ac3d", "q3d", "ec3d", "emc3d", "coh3d", "gk3d", "sc", "css"});
  if (solid == 4 || solid == 10) return {Shape::tet, solid};
  if (solid == 5 || solid == 13) return {Shape::pyramid, solid};
  if (solid == 6 || solid == 15) return {Shape::wedge, type.find('v') == std::string::npos ? solid : 0};
  if (solid == 8 || solid == 20 || solid == 27) return {Shape::hex, solid == 27 ? 0 : solid};
  const int shell = nodes_in_name(
      type, {"s", "stri", "ds", "r3d", "m3d", "sfm3d", "f3d", "cps", "cpe", "cpeg", "cax", "dc2d", "dcax"});
  if (shell == 3 || shell == 6 || shell == 65) return {Shape::triangle, std::min(shell, 6)};
  if (shell == 4 || shell == 8 || shell == 9) return {Shape::quad, shell};
  if (starts_with_any(type, {"t2d", "t3d", "b2", "b3", "pipe", "r2d", "rb", "conn", "spring", "dashpot",
                             "gap", "mass", "rotaryi", "dcoup"}))
    return {Shape::point, 0};
  reject("the element type {} is not supported; mesh with C3D4, C3D10 or another solid type", shown(name));
}

// Beams, springs and masses only mark their nodes. Connectors name theirs across instances, and mark none.
void add_slender_element(const Fields& fields, const Numbering& nodes, Index first_vertex, Draft& draft) {
  std::vector<Index> ends;
  for (const std::string_view field : std::span(fields).subspan(1)) {
    if (field.empty() || field.find('.') != std::string_view::npos) continue;
    const Index node = nodes.find(to_integer(field));
    if (node < 0) reject("element {} uses node {}, which is not defined", fields[0], field);
    ends.push_back(first_vertex + node);
  }
  if (ends.size() > 2) ends = {ends.front(), ends.back()};  // Abaqus puts the middle node second
  constexpr Shape shapes[]{Shape::none, Shape::point, Shape::line};
  draft.add_cell(to_integer(fields[0]), shapes[ends.size()], ends);
}

// A shell's edges are E1 and so on, and those of a plane element S1. Each runs from that corner to the next.
bool add_shell_part(Index cell, const std::string& name, DraftGroup& surface, Draft& draft) {
  const auto corners = draft.corners(cell);
  const bool is_face = corners.size() > 2;
  if (name.empty() || name == "spos" || name == "sneg") {
    surface.cells.push_back(cell);
    if (is_face && !name.empty()) (name == "spos" ? surface.fronts : surface.backs).push_back(cell);
    return true;
  }
  const std::string_view stem = std::string_view(name).substr(0, name.size() - 1);
  if (!is_digit(name.back()) || (is_face ? stem != "e" && stem != "s" : stem != "end")) return false;
  const std::size_t first = name.back() - '1';
  if (first >= corners.size())
    reject("the side is {}, but element {} has only {}", shown(name), draft.cell_numbers[cell],
           corners.size());
  const std::array ends{corners[first], corners[(first + 1) % corners.size()]};
  surface.cells.push_back(draft.add_cell(draft.cell_numbers[cell], is_face ? Shape::line : Shape::point,
                                         std::span(ends).first(is_face ? 2 : 1)));
  return true;
}

}  // namespace

Frame instance_frame(const Card& card) {
  Frame frame;
  card.for_each_line([&](const Fields& fields, bool) {
    if (fields.size() <= 3) {
      frame.origin += point_at(fields, 0);
      return;
    }
    const Vec3 center = point_at(fields, 0);
    if (real_at(fields, 6) == 0) return;
    const Mat3 turn =
        rotation(direction(point_at(fields, 3) - center), radians_per_degree * real_at(fields, 6));
    frame = {turn * frame.axes, turn * (frame.origin - center) + center};
  });
  return frame;
}

Frame system_frame(const Card& card) {
  Frame frame;
  Mat3& axes = frame.axes;
  bool first = true;
  card.for_each_line([&](const Fields& fields, bool) {
    if (first) frame.origin = point_at(fields, 0);
    if (first && fields.size() > 3) axes.x = direction(point_at(fields, 3) - frame.origin);
    if (!first) axes.z = direction(cross(axes.x, point_at(fields, 0) - frame.origin));
    first = false;
  });
  axes.y = direction(cross(axes.z, axes.x));
  axes.x = cross(axes.y, axes.z);
  return frame;
}

void read_node_card(const Card& card, const Frame& system, const Frame& instance, Numbering& nodes,
                    Draft& draft) {
  const std::string kind = card.has("system") ? lower_case(card.value("system")) : "r";
  if (kind != "r" && kind != "c" && kind != "s") reject("SYSTEM is {}, but must be R, C or S", shown(kind));
  card.for_each_line([&](const Fields& fields, bool) {
    Vec3 point = point_at(fields, 1);
    if (kind != "r") {
      const double around = radians_per_degree * point.y, up = radians_per_degree * point.z;
      const double radius = kind == "c" ? point.x : point.x * std::cos(up);
      point = {radius * std::cos(around), radius * std::sin(around),
               kind == "c" ? point.z : point.x * std::sin(up)};
    }
    const std::int64_t number = to_integer(fields[0]);
    draft.add_vertex(number, is_finite(point) ? instance(system(point)) : point);
    nodes.add(number);
  });
}

void read_element_card(const Card& card, const Numbering& nodes, Index first_vertex, Numbering& elements,
                       Draft& draft) {
  const ElementType type = element_type(card.value("type"));
  std::vector<std::int64_t> numbers;  // the element's own, then its nodes'
  std::vector<Index> vertices;
  card.for_each_line([&](const Fields& fields, bool continues) {
    if (type.shape == Shape::point) {
      elements.add(to_integer(fields[0]));
      add_slender_element(fields, nodes, first_vertex, draft);
      return;
    }
    for (const std::string_view field : fields) numbers.push_back(field.empty() ? 0 : to_integer(field));
    const std::int64_t count = std::ssize(numbers) - 1;
    if (count < type.nodes || (continues && (count > type.nodes || type.nodes == 0))) return;
    if (type.nodes != 0 && count > type.nodes && !is_higher_order(type.shape, count))
      reject("element {} does not have the {} nodes of its type", numbers[0], type.nodes);
    vertices.clear();
    for (std::int64_t k = 1; k <= count; ++k) {
      if (numbers[k] == 0 && k > corner_count(type.shape)) continue;  // an optional node, left out
      const Index node = nodes.find(numbers[k]);
      if (node < 0) reject("element {} uses node {}, which is not defined", numbers[0], numbers[k]);
      vertices.push_back(first_vertex + node);
    }
    draft.add_cell(numbers[0], type.shape, vertices);
    elements.add(numbers[0]);
    numbers.clear();
  });
  if (!numbers.empty())
    reject("element {} lacks some of its nodes; the file may have been cut short", numbers[0]);
}

bool add_faces(Index cell, std::string_view name, DraftGroup& surface, Draft& draft) {
  if (dimension_of(draft.shapes[cell]) < 3) return add_shell_part(cell, lower_case(name), surface, draft);
  std::span<const Face> sides = faces_of(draft.shapes[cell]);
  if (!name.empty()) {
    const std::size_t side =
        name.size() == 2 && (name[0] == 'S' || name[0] == 's') ? name[1] - '1' : sides.size();
    if (side >= sides.size())
      reject("the face is {}, but element {} has S1 to S{}", shown(name), draft.cell_numbers[cell],
             sides.size());
    sides = sides.subspan(side, 1);
  }
  for (const auto& [a, b, c, d] : sides) {
    const auto all = draft.corners(cell);
    std::vector<Index> corners{all[a], all[d], all[c], all[b]};  // Abaqus winds them inward
    if (c == d) corners.erase(corners.begin() + 1);
    surface.cells.push_back(draft.add_cell(draft.cell_numbers[cell], Shape::polygon, corners));
  }
  return true;
}

}  // namespace lissom::mesh_io
