#include "lissom/contact/patches.hpp"

#include "lissom/contact/narrow_phase.hpp"
#include "lissom/geometry/box_tree.hpp"
#include "lissom/math/threads.hpp"

namespace lissom {
namespace {

constexpr std::size_t most_faces = 32;

// All that the box covers on its way, widened.
Bounds swept(const MovingBox& box, double margin) {
  Bounds bounds = box.from;
  bounds.include(box.to.min);
  bounds.include(box.to.max);
  return {bounds.min - Vec3{margin, margin, margin}, bounds.max + Vec3{margin, margin, margin}};
}

}  // namespace

struct Patches::Builder {
  explicit Builder(Patches& target) : patches(target), surface(target.surface_) {
    for (const Triangle& face : surface.faces)
      boxes.push_back(Path{surface.rest, surface.rest}.box_of(face).to);
    for (const Edge& edge : surface.edges) ++first_edge[edge[0] + 1];
    std::partial_sum(first_edge.begin(), first_edge.end(), first_edge.begin());
  }

  void add_node(Index object, std::span<Index> faces) {
    const std::size_t node = patches.nodes_.size();
    patches.nodes_.emplace_back();
    if (faces.size() <= most_faces) {
      patches.nodes_[node].patch = patches.size();
      patches.patches_.push_back(patch_of(object, faces));
      return;
    }
    const auto [first, second] = halves(boxes, faces);
    add_node(object, first);
    patches.nodes_[node].second_child = Index(patches.nodes_.size());
    add_node(object, second);
  }

  Patch patch_of(Index object, std::span<const Index> faces) {
    Patch patch{.object = object};
    double length = 0;
    for (const Index index : faces) {
      const Triangle& face = patch.faces.emplace_back(surface.faces[index]);
      for (int corner = 0; corner < 3; ++corner) {
        const Index start = face[corner], end = face[(corner + 1) % 3];
        add_point(patch, start);
        if (start != end) add_edge(patch, {std::min(start, end), std::max(start, end)});
        length += norm(surface.rest[end] - surface.rest[start]);
      }
    }
    if (faces.empty()) {  // a sphere
      const auto fixed = std::span(surface.object_of).subspan(surface.vertex_of.size());
      add_point(patch, Index(&*std::ranges::lower_bound(fixed, object) - surface.object_of.data()));
    }
    patch.edge_length =
        faces.empty() || surface.objects[object].radius > 0 ? forever : length / (3.0 * faces.size());
    return patch;
  }

  void add_point(Patch& patch, Index point) {
    if (last_patch[point] < 0) patch.vertices.push_back({point});
    if (last_patch[point] != patches.size()) patch.points.push_back(point);
    last_patch[point] = patches.size();
  }

  void add_edge(Patch& patch, const Edge& edge) {
    Index index = first_edge[edge[0]];
    while (surface.edges[index][1] != edge[1]) ++index;
    if (!is_taken[index]) patch.edges.push_back(edge);
    is_taken[index] = true;
  }

  Patches& patches;
  const ContactSurface& surface;
  std::vector<Bounds> boxes;
  std::vector<Index> first_edge = std::vector<Index>(surface.rest.size() + 1, 0);
  std::vector<Index> last_patch = std::vector<Index>(surface.rest.size(), -1);
  std::vector<bool> is_taken = std::vector<bool>(surface.edges.size(), false);
};

Patches::Patches(const ContactSurface& surface) : surface_(surface) {
  const auto object_count = Index(surface.objects.size());
  Lists faces = Lists::collect(object_count, [&](const auto& add) {
    for (Index face = 0; face < Index(surface.faces.size()); ++face) {
      add(surface.object_of[surface.faces[face][0]], face);
    }
  });
  Builder builder(*this);
  for (Index object = 0; object < object_count; ++object) {
    const bool is_body = surface.objects[object].body >= 0;
    if (faces[object].empty() && (is_body || collider_of(surface, object).shape != Collider::Shape::sphere))
      continue;
    roots_.push_back({object, Index(nodes_.size())});
    builder.add_node(object, std::span(faces.items).subspan(faces.first[object], faces[object].size()));
    if (is_body) {
      moving_ = size();
      moving_nodes_ = Index(nodes_.size());
    }
  }
  refit({surface.rest, surface.rest}, size(), Index(nodes_.size()));
}

void Patches::refit(const Path& path) { refit(path, moving_, moving_nodes_); }

void Patches::refit(const Path& path, Index patch_count, Index node_count) {
  parallel_for(patch_count, 128, [&](std::size_t i) { patches_[i].box = path.box_of(patches_[i].points); });
  for (Index i = node_count - 1; i >= 0; --i) {
    Node& node = nodes_[i];
    node.box = node.patch >= 0 ? patches_[node.patch].box : nodes_[i + 1].box;
    if (node.patch < 0) node.box.include(nodes_[node.second_child].box);
  }
}

std::vector<PatchPair> Patches::near_pairs(double margin) const {
  const auto radius = [&](const Root& root) { return surface_.objects[root.object].radius; };
  std::vector<Bounds> reaches;
  reaches.reserve(roots_.size());
  for (const Root& root : roots_) reaches.push_back(swept(nodes_[root.node].box, margin + radius(root)));
  const BoxTree objects(reaches);

  std::vector<std::vector<PatchPair>> found(roots_.size());
  parallel_tasks(roots_.size(), [&](std::size_t i) {
    const Root& root = roots_[i];
    const auto meets = [&](const Bounds& box) {
      return come_within(0, {box, box}, {reaches[i], reaches[i]});
    };
    objects.find(meets, [&](Index j) {
      if (std::size_t(j) >= i && can_meet(surface_, root.object, roots_[j].object)) {
        descend(root.node, roots_[j].node, margin + radius(root) + radius(roots_[j]), found[i]);
      }
      return false;
    });
    std::ranges::sort(found[i]);
  });
  std::vector<PatchPair> pairs;
  for (const auto& some : found) pairs.insert(pairs.end(), some.begin(), some.end());
  return pairs;
}

void Patches::descend(Index first, Index second, double margin, std::vector<PatchPair>& pairs) const {
  const Node &a = nodes_[first], &b = nodes_[second];
  if (first != second && !come_within(margin, a.box, b.box)) return;
  if (a.patch >= 0 && b.patch >= 0) {
    pairs.push_back({a.patch, b.patch});
  } else if (first == second) {
    descend(first + 1, first + 1, margin, pairs);
    descend(first + 1, a.second_child, margin, pairs);
    descend(a.second_child, a.second_child, margin, pairs);
  } else if (b.patch >= 0 || (a.patch < 0 && squared_norm(a.box.to.size()) > squared_norm(b.box.to.size()))) {
    descend(first + 1, second, margin, pairs);
    descend(a.second_child, second, margin, pairs);
  } else {
    descend(first, second + 1, margin, pairs);
    descend(first, b.second_child, margin, pairs);
  }
}

}  // namespace lissom
