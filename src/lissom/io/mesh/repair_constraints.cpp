// A tie between nodes that meet is honoured by joining them. Without any other constraint the answer would be
// wrong, so a soft body is refused.
#include <fmt/ranges.h>

#include "lissom/geometry/box_tree.hpp"
#include "lissom/geometry/cover.hpp"
#include "lissom/io/mesh/repair.hpp"
#include "lissom/math/disjoint_sets.hpp"
#include "lissom/math/lists.hpp"

namespace lissom::mesh_io {
namespace {

constexpr const char* glue_remedy =
    "mesh both sides alike or merge the parts; or glue them with one of the scene's bonds, which may join a "
    "body to itself";

/// One side of a tie, as far as it lies on the mesh.
class TiedSurface {
 public:
  TiedSurface(const Draft& draft, const DraftGroup& side, const std::vector<bool>& is_corner)
      : nodes(side.vertices), points_(draft.vertices) {
    for (const Index cell : side.cells) {
      const auto corners = draft.corners(cell);
      append(nodes, corners);
      if (corners.size() == 2) faces_.push_back({corners[0], corners[1], corners[1]});
      if (corners.size() > 2) split_face(corners, faces_);
      has_area = has_area || corners.size() > 2;
    }
    std::erase_if(nodes, [&](Index node) { return !is_corner[node]; });
    keep_distinct(nodes);
  }

  bool has_faces() const { return !faces_.empty(); }

  double shortest_edge() const {
    double least = Bounds::far;
    for (const Triangle& face : faces_) least = std::min(least, shortest_edge(face));
    return least;
  }

  /// Whether one of the vertices is within `tolerance` of a face, or within a tenth of that face's width.
  bool is_near_any(std::span<const Index> vertices, double tolerance) const {
    if (vertices.empty() || faces_.empty()) return false;
    const auto reach = [&](Index face) { return std::max(tolerance, 0.1 * shortest_edge(faces_[face])); };
    std::vector<Bounds> boxes = boxes_of(points_, faces_);
    for (Index face = 0; face < std::ssize(boxes); ++face) boxes[face] = grown(boxes[face], reach(face));
    const BoxTree tree(boxes);
    return std::ranges::any_of(vertices, [&](Index vertex) {
      const Vec3& point = points_[vertex];
      return tree.find([&](const Bounds& box) { return gap_to(box, point) <= 0; },
                       [&](Index face) { return distance_to(points_, faces_[face], point) <= reach(face); });
    });
  }

  /// For each of the vertices, a node within `reach` of it, or -1.
  std::vector<Index> nodes_at(std::span<const Index> vertices, double reach) const {
    std::vector<Bounds> boxes;
    boxes.reserve(nodes.size());
    for (const Index node : nodes) boxes.push_back(grown({points_[node], points_[node]}, reach));
    const BoxTree tree(boxes);
    std::vector<Index> found(vertices.size(), -1);
    for (std::size_t i = 0; i < vertices.size(); ++i) {
      tree.find([&](const Bounds& box) { return gap_to(box, points_[vertices[i]]) <= 0; },
                [&](Index item) {
                  found[i] = nodes[item];
                  return true;
                });
    }
    return found;
  }

  std::vector<Index> nodes;
  bool has_area = false;

 private:
  static Bounds grown(const Bounds& box, double by) {
    return {box.min - Vec3{by, by, by}, box.max + Vec3{by, by, by}};
  }

  double shortest_edge(const Triangle& face) const {
    double least = Bounds::far;
    for (int k = 0; k < 3; ++k) {
      if (face[k] != face[(k + 1) % 3])
        least = std::min(least, norm(points_[face[k]] - points_[face[(k + 1) % 3]]));
    }
    return least < Bounds::far ? least : 0;
  }

  const Field& points_;
  std::vector<Triangle> faces_;
};

class ConstraintKeeper {
 public:
  ConstraintKeeper(Draft& draft, int dimension)
      : draft_(draft),
        dimension_(dimension),
        rounding_(1e-6 * norm(bounds_of(draft.vertices).size())),
        is_corner_(draft.vertices.size()),
        joined_(draft.vertices.size()) {
    for (Index cell = 0; cell < std::ssize(draft.shapes); ++cell) {
      if (dimension_of(draft.shapes[cell]) < dimension) continue;
      for (const Index corner : draft.corners(cell)) is_corner_[corner] = true;
    }
  }

  void keep(Repair& repair) {
    const MeshOptions& options = draft_.options;
    const bool is_wanted = options.use != MeshOptions::Use::rigid && options.constraints != Constraints::none;
    for (const Tie& tie : draft_.ties) is_wanted ? add_tie(tie) : draft_.pass_over(tie.name);
    for (const Constraint& constraint : draft_.constraints) {
      draft_.pass_over(constraint.name);
      if (constraint.vertices.empty() ||
          std::ranges::any_of(constraint.vertices, [&](Index vertex) { return is_corner_[vertex]; }))
        add_unmet(constraint.place, constraint.name, "Lissom cannot honour it", constraint.remedy);
    }
    if (is_wanted && options.constraints == Constraints::all && !unmet_.empty()) refuse(repair);
    join_nodes(repair);
  }

 private:
  struct Unmet {
    const Scanner* place;
    std::string name;
    const char *reason, *remedy;
  };

  void add_unmet(const Scanner& place, const std::string& name, const char* reason, const char* remedy) {
    constexpr std::size_t most = 20;
    if (unmet_.size() < most && std::ranges::count(unmet_, name, &Unmet::name) == 0)
      unmet_.push_back({&place, name, reason, remedy});
  }

  void add_tie(const Tie& tie) {
    const TiedSurface secondary(draft_, tie.secondary, is_corner_), main(draft_, tie.main, is_corner_);
    if (secondary.nodes.empty() && main.nodes.empty()) return draft_.pass_over(tie.name);
    const char* reason = join_surfaces(secondary, main, tie.tolerance);
    if (reason == nullptr) return;
    draft_.pass_over(tie.name);
    add_unmet(tie.place, tie.name, reason, glue_remedy);
  }

  // Returns why they cannot be joined, or null. As in Abaqus, a node that is far from the other side stays
  // free.
  const char* join_surfaces(const TiedSurface& secondary, const TiedSurface& main, double tolerance) {
    if (secondary.nodes.empty() || main.nodes.empty()) return "one of its sides is not on the mesh";
    if (dimension_ == 3 && draft_.is_film()) return "it ties solids, of which a film has only the skin";
    if (dimension_ == 2 && secondary.has_area && main.has_area) return "it lays one shell on another";
    const double edge = std::min(secondary.shortest_edge(), main.shortest_edge());
    const double reach = edge < Bounds::far ? 0.01 * edge : rounding_;
    const auto unmatched = [](const TiedSurface& side, std::span<const Index> partners) {
      std::vector<Index> nodes;
      for (std::size_t i = 0; i < partners.size(); ++i) {
        if (partners[i] < 0) nodes.push_back(side.nodes[i]);
      }
      return nodes;
    };
    const std::vector<Index> partners = main.nodes_at(secondary.nodes, reach);
    const std::vector<Index> left = unmatched(secondary, partners);
    if (left.size() == partners.size() || (!left.empty() && !main.has_faces()) ||
        main.is_near_any(left, tolerance) ||
        secondary.is_near_any(unmatched(main, secondary.nodes_at(main.nodes, reach)), 0))
      return "the nodes of its two sides do not meet";
    for (std::size_t i = 0; i < partners.size(); ++i) {
      if (partners[i] >= 0) joined_.join(secondary.nodes[i], partners[i]);
    }
    return nullptr;
  }

  void refuse(Repair& repair) const {
    std::vector<std::string_view> names;
    names.reserve(unmet_.size());
    for (const Unmet& unmet : unmet_) names.emplace_back(unmet.name);
    if (draft_.options.use == MeshOptions::Use::any) {
      repair.unmet_constraints = fmt::format("{}", fmt::join(names, ", "));
      return;
    }
    const Unmet& first = unmet_.front();
    const std::string others =
        names.size() == 1 ? ""
                          : fmt::format(", and with it {}", fmt::join(names.begin() + 1, names.end(), ", "));
    first.place->locate_defects([&] {
      reject(
          "the answer would be wrong without {}, but {}; {}. To pass it over{}, give the mesh 'constraints: "
          "ties'",
          first.name, first.reason, first.remedy, others);
    });
  }

  // Before the cells are split, so that both sides cut a quad face alike.
  void join_nodes(Repair& repair) {
    std::vector<Index> target(is_corner_.size());
    Index count = 0;
    for (Index vertex = 0; vertex < std::ssize(target); ++vertex) {
      target[vertex] = joined_.find(vertex);
      count += Index(target[vertex] != vertex);
    }
    if (count == 0) return;
    draft_.move_corners(target);
    repair.add_welds(target);
    repair.is_numbered = is_corner_;
    draft_.note(
        "honoured its ties by joining {} to the other side's, so those that follow have lower numbers",
        counted(count, "node"));
  }

  Draft& draft_;
  int dimension_;
  double rounding_;
  std::vector<bool> is_corner_;  // of the cells that become elements
  DisjointSets joined_;
  std::vector<Unmet> unmet_;
};

}  // namespace

void keep_constraints(Draft& draft, Repair& repair) {
  if (!draft.ties.empty() || !draft.constraints.empty())
    ConstraintKeeper(draft, draft.dimension()).keep(repair);
}

}  // namespace lissom::mesh_io
