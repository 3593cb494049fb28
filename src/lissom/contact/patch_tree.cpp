#include "lissom/contact/patch_tree.hpp"

#include "lissom/geometry/box_tree.hpp"
#include "lissom/math/threads.hpp"

namespace lissom {

// Objects share no point or edge, so several may be built at once.
struct PatchTree::Builder {
  explicit Builder(const ContactSurface& whole) : surface(whole) {
    for (const Edge& edge : surface.edges) ++first_edge[edge[0] + 1];
    std::partial_sum(first_edge.begin(), first_edge.end(), first_edge.begin());
  }

  void build(PatchTree& tree, Index object, std::span<Index> faces, std::span<const Index> points) {
    if (points.empty() || std::ranges::count(surface.walls, object) > 0) return;
    add_node(tree, object, faces);
    if (faces.empty()) add_point(tree.patches_[0], 0, points[0]);  // a sphere
    for (Patch& patch : tree.patches_) {
      tree.edge_length_ += patch.edge_length / tree.patches_.size();
      while (patch.points.size() % Patch::padding != 0) patch.points.push_back(patch.points.back());
    }
    tree.refit(rest);
  }

  void add_node(PatchTree& tree, Index object, std::span<Index> faces) {
    const auto node = Index(tree.nodes_.size());
    tree.nodes_.emplace_back();
    if (faces.size() <= Patch::most_faces) {
      tree.nodes_[node].patch = Index(tree.patches_.size());
      tree.patches_.push_back(patch_of(object, node, faces));
      return;
    }
    const auto [first, second] = halves(boxes, faces);
    add_node(tree, object, first);
    tree.nodes_[node].to_second = Index(tree.nodes_.size()) - node;
    add_node(tree, object, second);
  }

  Patch patch_of(Index object, Index node, std::span<const Index> faces) {
    Patch patch{.object = object};
    double length = 0;
    for (const Index index : faces) {
      const Triangle& face = surface.faces[index];
      for (const Index point : face) add_point(patch, node, point);
      patch.faces.push_back({place_of[face[0]], place_of[face[1]], place_of[face[2]]});
      for (int corner = 0; corner < 3; ++corner) {
        const Index start = face[corner], end = face[(corner + 1) % 3];
        if (start != end) add_edge(patch, {std::min(start, end), std::max(start, end)});
        length += norm(surface.rest[end] - surface.rest[start]);
      }
    }
    patch.edge_length = surface.objects[object].is_round ? forever : length / (3.0 * faces.size());
    return patch;
  }

  void add_point(Patch& patch, Index node, Index point) {
    if (last_node[point] == node) return;
    place_of[point] = std::uint8_t(patch.points.size());
    patch.points.push_back(point);
    if (last_node[point] < 0) patch.vertices.push_back({place_of[point]});
    last_node[point] = node;
  }

  void add_edge(Patch& patch, const Edge& edge) {
    for (Index index = first_edge[edge[0]]; index < first_edge[edge[0] + 1]; ++index) {
      if (surface.edges[index][1] != edge[1] || is_taken[index] != 0) continue;
      patch.edges.push_back({place_of[edge[0]], place_of[edge[1]]});
      is_taken[index] = 1;
    }
  }

  const ContactSurface& surface;
  Path rest{surface.rest, surface.rest};
  std::vector<Bounds> boxes = boxes_of(surface.rest, surface.faces);
  std::vector<Index> first_edge = std::vector<Index>(surface.rest.size() + 1, 0);
  std::vector<Index> last_node = std::vector<Index>(surface.rest.size(), -1);
  std::vector<std::uint8_t> place_of = std::vector<std::uint8_t>(surface.rest.size());  // in its last node
  std::vector<char> is_taken = std::vector<char>(surface.edges.size(), 0);
};

std::vector<PatchTree> PatchTree::of(const ContactSurface& surface) {
  const auto count = Index(surface.objects.size());
  const Lists points = Lists::by_label(count, surface.object_of);
  Lists faces = Lists::collect(count, [&](const auto& add) {
    for (Index face = 0; face < Index(surface.faces.size()); ++face) {
      add(surface.object_of[surface.faces[face][0]], face);
    }
  });
  Builder builder(surface);
  std::vector<PatchTree> trees(count);
  parallel_tasks(count, [&](std::size_t i) {
    const auto object = Index(i);
    const std::span<Index> own = std::span(faces.items).subspan(faces.first[i], faces[object].size());
    builder.build(trees[i], object, own, points[object]);
  });
  std::erase_if(trees, [](const PatchTree& tree) { return tree.patches_.empty(); });
  return trees;
}

void PatchTree::refit(const Path& path) {
  parallel_for(nodes_.size(), 512, [&](std::size_t i) {
    if (nodes_[i].patch >= 0) nodes_[i].box = path.box_of(patches_[nodes_[i].patch].points);
  });
  for (auto i = Index(nodes_.size()) - 1; i >= 0; --i) {
    Node& node = nodes_[i];
    if (node.patch >= 0) continue;
    node.box = nodes_[i + 1].box;
    node.box.include(nodes_[i + node.to_second].box);
  }
}

std::vector<PatchPair> PatchTree::near_pairs(const PatchTree& other, double margin) const {
  std::vector<PatchPair> pairs;
  descend(nodes_.data(), other.nodes_.data(), margin, pairs);
  std::ranges::sort(pairs, {}, [](const PatchPair& pair) { return pair.key(); });
  return pairs;
}

void PatchTree::descend(const Node* a, const Node* b, double margin, std::vector<PatchPair>& pairs) {
  if (a != b && !come_within(margin, a->box, b->box)) return;
  if (a->patch >= 0 && b->patch >= 0) {
    pairs.push_back({a->patch, b->patch});
  } else if (a == b) {
    descend(a + 1, a + 1, margin, pairs);
    descend(a + 1, a + a->to_second, margin, pairs);
    descend(a + a->to_second, a + a->to_second, margin, pairs);
  } else if (b->patch >= 0 ||
             (a->patch < 0 && squared_norm(a->box.to.size()) > squared_norm(b->box.to.size()))) {
    descend(a + 1, b, margin, pairs);
    descend(a + a->to_second, b, margin, pairs);
  } else {
    descend(a, b + 1, margin, pairs);
    descend(a, b + b->to_second, margin, pairs);
  }
}

}  // namespace lissom
