// Each vertex in turn is merged into a neighbour, if all vertices removed so far stay near the surface. That
// makes a good surface likely. `measure_cover` then proves it, and the merges that it faults are taken back.
#include "lissom/geometry/coarsen.hpp"

#include <optional>
#include <utility>

#include "lissom/geometry/cover.hpp"
#include "lissom/geometry/distance.hpp"
#include "lissom/geometry/surface.hpp"

namespace lissom {
namespace {

constexpr int most_attempts = 20;
constexpr std::size_t most_faces = 24;  // a vertex with more waits until its neighbours have gone
constexpr double vertex_share = 0.85;   // of the tolerance; the rest is for what lies between vertices
constexpr double least_cosine = 0.5;    // of the angle through which a merge turns a face
constexpr double sliver = 0.02;         // a face's area over its squared edges

bool has(const Triangle& face, Index vertex) {
  return face[0] == vertex || face[1] == vertex || face[2] == vertex;
}

struct Merge {
  Index vertex, target;
  std::vector<Index> faces;  // those at the vertex
  bool is_undone = false;
};

class Merger {
 public:
  Merger(std::span<const Vec3> vertices, std::span<const Triangle> triangles, double tolerance)
      : vertices_(vertices),
        tolerance_(tolerance),
        faces_(triangles.begin(), triangles.end()),
        faces_at_(vertices.size()),
        removed_near_(faces_.size()) {
    for (Index face = 0; face < Index(faces_.size()); ++face) {
      for (const Index corner : faces_[face]) faces_at_[corner].push_back(face);
    }
  }

  // A merge's neighbours wait for the next pass, so the surface coarsens evenly.
  std::vector<Merge> run() {
    std::vector<int> due(vertices_.size(), 0);
    for (int pass = 0, last = 0; pass <= last; ++pass) {
      for (Index vertex = 0; vertex < Index(vertices_.size()); ++vertex) {
        if (due[vertex] != pass || !remove(vertex)) continue;
        for (const Index neighbour : ring_) due[neighbour] = last = pass + 1;
      }
    }
    return std::move(merges_);
  }

 private:
  struct Reshaped {
    Index face;
    Triangle corners;
  };

  bool remove(Index vertex) {
    if (faces_at_[vertex].size() > most_faces) return false;
    ring_.clear();
    for (const Index face : faces_at_[vertex]) {
      for (const Index corner : faces_[face]) {
        if (corner != vertex) ring_.push_back(corner);
      }
    }
    std::ranges::sort(ring_, {}, [&](Index other) {
      return std::pair(squared_norm(vertices_[other] - vertices_[vertex]), other);
    });
    std::vector<Index> rim;
    for (const Index other : ring_) {
      const auto faces = std::ranges::count(ring_, other);
      if (faces > 2) return false;
      if (faces == 1) rim.push_back(other);
    }
    if (rim.size() > 2) return false;
    ring_.erase(std::unique(ring_.begin(), ring_.end()), ring_.end());
    return std::ranges::any_of(rim.empty() ? ring_ : rim, [&](Index target) {
      const bool may = keeps_shape(vertex, target) && keeps_topology(vertex, target) &&
                       keeps_edges_near(vertex, target) && rehome(vertex);
      if (may) merge(vertex, target);
      return may;
    });
  }

  double quality(const Triangle& face) const {
    const Vec3 &a = vertices_[face[0]], &b = vertices_[face[1]], &c = vertices_[face[2]];
    return norm(area_vector(vertices_, face)) /
           (squared_norm(b - a) + squared_norm(c - b) + squared_norm(a - c));
  }

  // Fills `fan_` with the faces that the merge would leave.
  bool keeps_shape(Index vertex, Index target) {
    fan_.clear();
    double worst_before = sliver, worst = 1;
    for (const Index face : faces_at_[vertex]) {
      worst_before = std::min(worst_before, quality(faces_[face]));
      if (has(faces_[face], target)) continue;
      Triangle corners = faces_[face];
      std::ranges::replace(corners, vertex, target);
      const Vec3 before = area_vector(vertices_, faces_[face]), after = area_vector(vertices_, corners);
      if (dot(before, after) < least_cosine * norm(before) * norm(after)) return false;
      worst = std::min(worst, quality(corners));
      fan_.push_back({face, corners});
    }
    return !fan_.empty() && worst > 0.3 * worst_before;
  }

  // The two may have no neighbour in common but those of their common faces.
  bool keeps_topology(Index vertex, Index target) const {
    const auto is_common = [&](Index other) {
      return other != target &&
             std::ranges::any_of(faces_at_[target], [&](Index face) { return has(faces_[face], other); });
    };
    return std::ranges::count_if(ring_, is_common) == std::ssize(faces_at_[vertex]) - std::ssize(fan_);
  }

  // Where an old edge passes over a new one. Long edges may part there although their ends do not.
  bool keeps_edges_near(Index vertex, Index target) const {
    for (const Index end : ring_) {
      for (const Index other : ring_) {
        if (end == target || other == target || end == other) continue;
        const Closest apart = closest(
            Primitives::edge_edge, {vertices_[vertex], vertices_[end], vertices_[target], vertices_[other]});
        if (apart.distance > tolerance_ && std::ranges::count(apart.weights, 0.0) == 0 &&
            !home_of(apart.weights[0] * vertices_[vertex] + apart.weights[1] * vertices_[end], 0))
          return false;
      }
    }
    return true;
  }

  // A face of the fan that the point is near, beginning with the likeliest.
  std::optional<std::size_t> home_of(const Vec3& point, std::size_t likeliest) const {
    for (std::size_t i = 0; i < fan_.size(); ++i) {
      const std::size_t place = (likeliest + i) % fan_.size();
      if (distance_to(vertices_, fan_[place].corners, point) <= tolerance_) return place;
    }
    return {};
  }

  // Fills `homes_` with a face for the vertex, and for each that was removed from its faces.
  bool rehome(Index vertex) {
    homes_.clear();
    std::size_t last = 0;
    const auto house = [&](Index removed) {
      const auto home = home_of(vertices_[removed], last);
      if (home) homes_.emplace_back(removed, fan_[last = *home].face);
      return home.has_value();
    };
    return house(vertex) && std::ranges::all_of(faces_at_[vertex], [&](Index face) {
             return std::ranges::all_of(removed_near_[face], house);
           });
  }

  void merge(Index vertex, Index target) {
    merges_.push_back({vertex, target, std::exchange(faces_at_[vertex], {})});
    for (const Index face : merges_.back().faces) {
      removed_near_[face].clear();
      if (!has(faces_[face], target)) continue;
      for (const Index corner : faces_[face]) std::erase(faces_at_[corner], face);
    }
    for (const auto& [face, corners] : fan_) {
      faces_[face] = corners;
      faces_at_[target].push_back(face);
    }
    for (const auto& [removed, face] : homes_) removed_near_[face].push_back(removed);
  }

  std::span<const Vec3> vertices_;
  double tolerance_;
  std::vector<Triangle> faces_;
  std::vector<std::vector<Index>> faces_at_, removed_near_;
  std::vector<Merge> merges_;
  // Of the vertex in hand.
  std::vector<Index> ring_;
  std::vector<Reshaped> fan_;
  std::vector<std::pair<Index, Index>> homes_;
};

// The faces that some merges leave, each with the last that changed it.
struct Outcome {
  std::vector<Triangle> faces;
  std::vector<Merge*> makers;
};

// A merge is undone too if one that was undone would have changed the faces at its two vertices.
Outcome replay(std::size_t vertex_count, std::span<const Triangle> triangles, std::span<Merge> merges) {
  Outcome all{{triangles.begin(), triangles.end()}, std::vector<Merge*>(triangles.size())};
  std::vector<bool> is_changed(vertex_count), is_gone(triangles.size());
  for (Merge& merge : merges) {
    merge.is_undone = merge.is_undone || is_changed[merge.vertex] || is_changed[merge.target];
    for (const Index face : merge.faces) {
      if (merge.is_undone) {
        for (const Index corner : all.faces[face]) is_changed[corner] = true;
        is_changed[merge.target] = true;
        continue;
      }
      is_gone[face] = has(all.faces[face], merge.target);
      std::ranges::replace(all.faces[face], merge.vertex, merge.target);
      all.makers[face] = &merge;
    }
  }
  Outcome left;
  for (std::size_t face = 0; face < triangles.size(); ++face) {
    if (is_gone[face]) continue;
    left.faces.push_back(all.faces[face]);
    left.makers.push_back(all.makers[face]);
  }
  return left;
}

}  // namespace

CoarseSurface coarsen(std::span<const Vec3> vertices, std::span<const Triangle> triangles, double tolerance) {
  std::vector<Merge> merges = Merger(vertices, triangles, vertex_share * tolerance).run();
  for (int attempt = 0; attempt < most_attempts && !merges.empty(); ++attempt) {
    Outcome fewer = replay(vertices.size(), triangles, merges);
    const Cover cover = measure_cover(vertices, triangles, fewer.faces, tolerance);
    if (cover.faults.empty()) return {std::move(fewer.faces), cover.distance};
    for (const Index face : cover.faults) {
      if (fewer.makers[face] != nullptr) fewer.makers[face]->is_undone = true;
    }
  }
  return {{triangles.begin(), triangles.end()}};
}

}  // namespace lissom
