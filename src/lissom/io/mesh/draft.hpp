// A mesh as its file gives it. Every format is read into one, and one piece of code mends it.
#pragma once

#include <algorithm>
#include <map>

#include "lissom/base/error.hpp"
#include "lissom/io/mesh/body_mesh.hpp"
#include "lissom/io/mesh/cells.hpp"
#include "lissom/io/mesh/numbering.hpp"
#include "lissom/io/mesh/scanner.hpp"

namespace lissom::mesh_io {

inline void append(std::vector<Index>& list, std::span<const Index> more) {
  list.insert(list.end(), more.begin(), more.end());
}

struct DraftGroup {
  std::vector<Index> cells;
  std::vector<Index> vertices;       ///< if empty, the group's vertices are those of its cells
  bool outer_faces_only = false;     ///< faces inside the solid are not meant
  std::vector<Index> fronts, backs;  ///< those of its cells of which it names that side
};

/// Two surfaces, or sets of nodes, that are to move as one.
struct Tie {
  Scanner place;
  std::string name;
  DraftGroup secondary, main;
  double tolerance = 0;  ///< a secondary node this near to the main surface is meant
};

/// Something else that holds, stiffens or weighs on the mesh.
struct Constraint {
  Scanner place;
  std::string name;
  const char* remedy;
  std::vector<Index> vertices;  ///< on which it acts; empty if they are not known
};

/// Whose order a 10-node tet's mid-edge nodes are in. Abaqus and MEDIT share VTK's.
enum class MiddleOrder : std::uint8_t { vtk, gmsh, tetgen };

struct QuadraticTet {
  std::array<Index, 10> nodes;  ///< as the file gives them, before any tie
  bool is_bezier = false;       ///< the last six are control points, which the edges do not pass through
};

/// A group that the file knows by a number: its dimension, and then that number.
using GroupNumber = std::pair<int, std::int64_t>;

/// Functions that add to it throw Defect for what no mesh may hold.
class Draft {
 public:
  Field vertices;
  Numbering vertex_numbers, cell_numbers;  ///< the file's own
  std::vector<Shape> shapes;
  std::map<std::string, DraftGroup> named_groups;
  std::map<GroupNumber, DraftGroup> numbered_groups;
  std::map<GroupNumber, std::string> group_names;  ///< for numbered groups that also have a name
  std::vector<bool> is_midside;                    ///< by vertex; may be shorter than `vertices`
  std::array<Index, 4> reduced_cells{};            ///< by dimension: those of which only the corners are kept
  std::vector<QuadraticTet> quadratic_tets;
  MiddleOrder middle_order = MiddleOrder::vtk;
  bool is_soup = false;          ///< the format gives each triangle its own vertices
  bool keeps_numbers = false;    ///< its user counts all of its vertices, also those that a weld removes
  std::vector<Index> instances;  ///< the first vertex of each, where the file places several parts
  std::vector<Tie> ties;
  std::vector<Constraint> constraints;
  std::vector<std::string> passed_over;
  std::string lost_groups;  ///< why named groups have no members, if that is known
  MeshOptions options;
  Notes notes;

  /// Whether its faces are to be elements.
  bool is_film() const { return options.use == MeshOptions::Use::film; }
  /// The highest of its cells'.
  int dimension() const { return shapes.empty() ? 0 : dimension_of(std::ranges::max(shapes)); }

  template <class... Arguments>
  void note(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
    notes.push_back(fmt::format(format, arguments...));
  }

  /// Names something that the file holds and that is not read. One note lists them all.
  void pass_over(std::string_view what);
  /// Does so for the cells of a lower dimension than the mesh, which only mark parts of it.
  void pass_over_lower_cells();

  void reserve_cells(std::int64_t count);
  /// Returns its index.
  Index add_vertex(std::int64_t number, const Vec3& point);

  /// Call after the vertices and before `vertex`, where the file chooses their numbers.
  void index_vertices();

  /// The index of the vertex with this number.
  Index vertex(std::int64_t number) const {
    const Index index = vertex_numbers.find(number);
    if (index < 0) reject_vertex(number);
    return index;
  }

  /// `nodes` are indices of vertices, corners first. Returns the cell's index.
  Index add_cell(std::int64_t number, Shape shape, std::span<const Index> nodes);

  /// Adds the triangles of a strip, all under one number.
  void add_strip(std::int64_t number, std::span<const Index> nodes);

  std::span<const Index> corners(Index cell) const {
    return {corners_.data() + starts_[cell], starts_[cell + 1] - starts_[cell]};
  }

  /// Each corner becomes its target.
  void move_corners(std::span<const Index> target) {
    for (Index& corner : corners_) corner = target[corner];
  }

  /// These find a group, or make it.
  DraftGroup& group(const std::string& name);
  DraftGroup& group(int dimension, std::int64_t number);

  void add_to_group(std::int64_t number, Index cell) {
    group(dimension_of(shapes[cell]), number).cells.push_back(cell);
  }

  /// Call before adding to groups in a way that a short file could multiply.
  void count_members(std::size_t added);

 private:
  [[noreturn]] void reject_vertex(std::int64_t number) const;
  void check_group_count() const;

  std::vector<Index> corners_;
  std::vector<std::size_t> starts_{0};
  std::size_t members_ = 0;
};

}  // namespace lissom::mesh_io
