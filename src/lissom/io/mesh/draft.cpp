#include "lissom/io/mesh/draft.hpp"

#include "lissom/io/mesh/limits.hpp"
#include "lissom/io/mesh/text.hpp"

namespace lissom::mesh_io {

void Draft::pass_over(std::string_view what) {
  constexpr std::size_t most = 100;
  if (passed_over.size() > most || std::ranges::count(passed_over, what) > 0) return;
  passed_over.emplace_back(passed_over.size() < most ? what : "and more");
}

void Draft::pass_over_lower_cells() {
  constexpr const char* kinds[]{"point", "line", "face"};
  std::array<std::int64_t, 4> counts{};
  for (const Shape shape : shapes) ++counts[dimension_of(shape)];
  std::string cells;
  for (int lower = dimension() - 1; lower >= 0; --lower) {
    if (counts[lower] > 0) cells += (cells.empty() ? "" : " and ") + counted(counts[lower], kinds[lower]);
  }
  if (!cells.empty()) pass_over(cells + " (a mark at most, with no stiffness or mass)");
}

void Draft::reserve_cells(std::int64_t count) {
  if (count <= std::ssize(shapes)) return;  // plain doubling serves many small blocks better
  shapes.reserve(shapes.size() + count);
  starts_.reserve(starts_.size() + count);
  corners_.reserve(corners_.size() + 4 * count);
}

Index Draft::add_vertex(std::int64_t number, const Vec3& point) {
  if (!is_finite(point) || largest_magnitude(point) > max_coordinate) {
    reject("vertex {} is at ({}, {}, {}); coordinates must be finite and within {}", number, point.x, point.y,
           point.z, max_coordinate);
  }
  if (std::ssize(vertices) == max_items) reject("the vertices are over the limit of {}", max_items);
  vertices.push_back(point);
  vertex_numbers.add(number);
  return Index(vertices.size() - 1);
}

void Draft::index_vertices() {
  vertex_numbers.index("nodes");
  if (!vertex_numbers.is_consecutive())
    note("renumbered the nodes in the file's order, as their tags are shuffled or have gaps");
}

Index Draft::add_cell(std::int64_t number, Shape shape, std::span<const Index> nodes) {
  const std::size_t count =
      shape == Shape::polygon ? std::max<std::size_t>(3, nodes.size()) : corner_count(shape);
  if (nodes.size() < count)
    reject("element {} has {}, but needs {}", number, counted(std::ssize(nodes), "corner"), count);
  if (count > max_polygon_corners)
    reject("element {} has {} corners, over the limit of {}", number, count, max_polygon_corners);
  if (std::ssize(shapes) == max_items) reject("the elements are over the limit of {}", max_items);
  if (nodes.size() > count) {
    if (shape == Shape::tet && nodes.size() == 10) {
      std::copy(nodes.begin(), nodes.end(), quadratic_tets.emplace_back().nodes.begin());
    } else {
      ++reduced_cells[dimension_of(shape)];
    }
    is_midside.resize(vertices.size());
    for (const Index node : nodes.subspan(count)) is_midside[node] = true;
  }
  for (const Index corner : nodes.first(count)) corners_.push_back(corner);
  starts_.push_back(corners_.size());
  shapes.push_back(shape);
  cell_numbers.add(number);
  return Index(shapes.size() - 1);
}

void Draft::add_strip(std::int64_t number, std::span<const Index> nodes) {
  for (std::size_t k = 0; k + 2 < nodes.size(); ++k) {
    add_cell(number, Shape::triangle, Triangle{nodes[k + k % 2], nodes[k + 1 - k % 2], nodes[k + 2]});
  }
}

DraftGroup& Draft::group(const std::string& name) {
  check_group_count();
  return named_groups[name];
}

DraftGroup& Draft::group(int dimension, std::int64_t number) {
  check_group_count();
  return numbered_groups[{dimension, number}];
}

void Draft::count_members(std::size_t added) {
  members_ += added;
  if (members_ > max_group_members) reject("the groups' members are over the limit of {}", max_group_members);
}

void Draft::check_group_count() const {
  if (named_groups.size() + numbered_groups.size() > max_groups)
    reject("the groups are over the limit of {}", max_groups);
}

void Draft::reject_vertex(std::int64_t number) const {
  reject("vertex {} is used but not defined; the file has {} up to here", number,
         counted(std::ssize(vertices), "vertex", "vertices"));
}

}  // namespace lissom::mesh_io
