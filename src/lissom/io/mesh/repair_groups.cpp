#include "lissom/geometry/matching.hpp"
#include "lissom/geometry/surface.hpp"
#include "lissom/io/mesh/repair.hpp"
#include "lissom/io/mesh/text.hpp"
#include "lissom/io/mesh/weld.hpp"
#include "lissom/math/lists.hpp"

namespace lissom::mesh_io {
namespace {

// Files write 0 for "in no group". Only beside other regions is it a region of its own. A number that
// every vertex carries marks nothing either.
void remove_default_numbers(Draft& draft, int mesh_dimension, std::size_t vertex_count) {
  std::erase_if(draft.numbered_groups,
                [&](const auto& entry) { return entry.second.vertices.size() == vertex_count; });
  const auto regions = std::ranges::count_if(
      draft.numbered_groups, [&](const auto& entry) { return entry.first.first == mesh_dimension; });
  for (int dimension = 0; dimension <= 3; ++dimension) {
    if (dimension != mesh_dimension || regions == 1) draft.numbered_groups.erase({dimension, 0});
  }
}

// Each dimension has its own numbers. Where two use the same, the highest keeps it as its name.
void name_numbered_groups(Draft& draft) {
  constexpr const char* kinds[]{"point", "curve", "surface", "volume"};
  std::string example;
  for (auto entry = draft.numbered_groups.rbegin(); entry != draft.numbered_groups.rend(); ++entry) {
    const auto [dimension, number] = entry->first;
    std::string name = std::to_string(number);
    if (const auto given = draft.group_names.find(entry->first); given != draft.group_names.end()) {
      name = given->second;
    } else if (draft.named_groups.contains(name)) {
      name = fmt::format("{}_{}", kinds[dimension], number);
      if (example.empty()) example = name;
    }
    append(draft.named_groups[name].cells, entry->second.cells);
    append(draft.named_groups[name].vertices, entry->second.vertices);
  }
  for (const auto& [number, name] : draft.group_names) draft.named_groups.try_emplace(name);
  draft.numbered_groups.clear();
  if (!example.empty())
    draft.note("groups of different dimensions share a number, so the lower ones have names such as {}",
               example);
}

class GroupBuilder {
 public:
  GroupBuilder(const Draft& draft, const Repair& repair)
      : draft_(draft), repair_(repair), mesh_(repair.mesh), taken_(mesh_.vertices.size()) {}

  MeshGroup build(const std::string& name, DraftGroup& source) {
    MeshGroup group{as_utf8(name)};
    keep_distinct(source.cells);
    for (const Index cell : source.cells) add_cell(cell, group);
    keep_distinct(group.tets);
    remove_repeated(group.triangles);
    if (source.outer_faces_only) keep_outer(group.triangles);
    if (is_sided(source)) group.triangles = facing_triangles(source);

    if (!source.vertices.empty()) {
      add_vertices(source.vertices, group);
    } else if (source.outer_faces_only && !mesh_.tets.empty()) {
      for (const Triangle& triangle : group.triangles) add_vertices(triangle, group);
    } else {
      for (const Index cell : source.cells) add_vertices(draft_.corners(cell), group);
    }
    for (const Index vertex : group.vertices) taken_[vertex] = 0;
    keep_distinct(group.vertices);
    return group;
  }

  // A solid's faces have only one side.
  bool is_sided(const DraftGroup& source) const {
    return mesh_.tets.empty() && !(source.fronts.empty() && source.backs.empty());
  }

 private:
  // The sides are those of the file's winding, which the mends may since have turned.
  std::vector<Triangle> facing_triangles(DraftGroup& source) const {
    keep_distinct(source.fronts);
    keep_distinct(source.backs);
    std::vector<Triangle> fronts, backs;
    for (const Index cell : source.cells) {
      if (dimension_of(draft_.shapes[cell]) < 2) continue;
      const bool is_back = std::ranges::binary_search(source.backs, cell);
      if (is_back) split_polygon(draft_.corners(cell), mesh_.vertices, backs);
      if (!is_back || std::ranges::binary_search(source.fronts, cell))
        split_polygon(draft_.corners(cell), mesh_.vertices, fronts);
    }
    for (const auto& [a, b, c] : backs) fronts.push_back({a, c, b});
    move_corners(fronts, repair_.welded_to);
    for (Triangle& triangle : fronts)
      std::rotate(triangle.begin(), std::ranges::min_element(triangle), triangle.end());
    std::erase_if(fronts, is_collapsed);
    keep_distinct(fronts);
    return fronts;
  }

  void add_cell(Index cell, MeshGroup& group) const {
    const bool solid = !mesh_.tets.empty();
    if (solid && dimension_of(draft_.shapes[cell]) == 2) split_face(draft_.corners(cell), group.triangles);
    for (Index piece = repair_.first_piece[cell]; piece < repair_.first_piece[cell + 1]; ++piece) {
      const Index element = repair_.element_of_piece[piece];
      if (solid) {
        group.tets.push_back(element);
      } else if (element >= 0) {
        group.triangles.push_back(mesh_.triangles[element]);
      }
    }
  }

  void add_vertices(std::span<const Index> vertices, MeshGroup& group) {
    for (Index vertex : vertices) {
      vertex = repair_.welded_to[vertex];
      if (taken_[vertex] == 0) group.vertices.push_back(vertex);
      taken_[vertex] = 1;
    }
  }

  // A face that counted twice would take twice its pressure.
  static void remove_repeated(std::vector<Triangle>& triangles) {
    std::ranges::stable_sort(triangles, {}, sorted<3>);
    const auto alike = [](const Triangle& a, const Triangle& b) { return sorted(a) == sorted(b); };
    triangles.erase(std::unique(triangles.begin(), triangles.end(), alike), triangles.end());
  }

  void keep_outer(std::vector<Triangle>& triangles) {
    if (mesh_.tets.empty()) return;
    if (outer_faces_.empty()) {
      outer_faces_ = boundary_faces(mesh_.tets, Index(mesh_.vertices.size()));
      for (Triangle& face : outer_faces_) face = sorted(face);
      std::ranges::sort(outer_faces_);
    }
    std::erase_if(triangles, [&](const Triangle& face) {
      return !std::ranges::binary_search(outer_faces_, sorted(face));
    });
  }

  const Draft& draft_;
  const Repair& repair_;
  const Mesh& mesh_;
  std::vector<char> taken_;            // by vertex, for the group at hand
  std::vector<Triangle> outer_faces_;  // found when first needed
};

}  // namespace

void collect_groups(Draft& draft, Repair& repair) {
  remove_default_numbers(draft, repair.mesh.tets.empty() ? 2 : 3, repair.mesh.vertices.size());
  name_numbered_groups(draft);
  GroupBuilder builder(draft, repair);
  for (auto& [name, source] : draft.named_groups) {
    const MeshGroup& group = repair.mesh.groups.emplace_back(builder.build(name, source));
    if (builder.is_sided(source)) repair.details.sided_groups.push_back(group.name);
  }
}

}  // namespace lissom::mesh_io
