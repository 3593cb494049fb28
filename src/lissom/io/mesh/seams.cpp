#include "lissom/io/mesh/seams.hpp"

#include <algorithm>

#include "lissom/geometry/surface.hpp"
#include "lissom/math/disjoint_sets.hpp"

namespace lissom::mesh_io {
namespace {

/// Faces whose planes part by less than 1e-3 radians lie on each other.
constexpr double folded_cosine = 1 - 5e-7;
/// The faces at an edge are compared in pairs, and no seam has so many.
constexpr std::size_t most_lips = 64;

/// One face's side of an edge.
struct Lip {
  std::array<Index, 2> ends;  // in the order of their places
  Index far_corner;
  Vec3 normal;  // of the ends and then the far corner, so alike for faces that lie on each other
  bool is_forward, is_open;
};

bool are_folded(const Lip& a, const Lip& b) {
  return dot(a.normal, b.normal) > folded_cosine * norm(a.normal) * norm(b.normal);
}

class SeamFinder {
 public:
  SeamFinder(std::span<const Triangle> faces, std::size_t vertices, std::span<const Index> instances,
             bool joins_rims)
      : joined_(vertices), pieces_(vertices), instances_(instances), joins_rims_(joins_rims) {
    for (const auto& [a, b, c] : faces) {
      pieces_.join(a, b);
      pieces_.join(a, c);
    }
  }

  void add_edge(std::vector<Lip>& lips) {
    const auto open = std::ranges::count_if(lips, &Lip::is_open);
    if (open == 0 || lips.size() > most_lips) return;
    const std::size_t before = folds_.size();
    for (std::size_t i = 0; i < lips.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        if ((lips[i].is_open || lips[j].is_open) && are_folded(lips[i], lips[j]))
          folds_.push_back({lips[i].ends[0], lips[j].ends[0], lips[i].is_forward != lips[j].is_forward});
      }
    }
    if (folds_.size() == before) {
      for (const Lip& lip : lips) join(lips[0], lip);
      return;
    }
    layered_ += open;
    std::erase_if(lips, [](const Lip& lip) { return !lip.is_open; });
    join_layers(lips);
  }

  Seams finish(std::size_t vertices, std::ptrdiff_t open_sides) {
    Seams seams{.rims = rims_, .is_layered = layered_ > 0 && 2 * layered_ >= open_sides};
    for (Index vertex = 0; vertex < Index(vertices); ++vertex) {
      seams.target.push_back(joined_.find(vertex));
      pieces_.join(vertex, seams.target.back());
    }
    const auto loose_backs = std::ranges::count_if(folds_, [&](const Fold& fold) {
      return fold.is_opposed && pieces_.find(fold.first) != pieces_.find(fold.second);
    });
    seams.is_back_to_back = seams.is_layered && 2 * loose_backs > std::ssize(folds_);
    return seams;
  }

 private:
  struct Fold {
    Index first, second;  // a vertex of each face
    bool is_opposed;
  };

  // Each layer's seam is joined on its own. A lip's likeliest partner is of its own piece and wound as a
  // neighbour is, and among equals the next in the file.
  void join_layers(std::vector<Lip>& lips) {
    const auto doubt = [&](const Lip& a, const Lip& b) {
      if (are_folded(a, b)) return 3;
      return a.is_forward == b.is_forward ? 2 : int(pieces_.find(a.ends[0]) != pieces_.find(b.ends[0]));
    };
    for (int allowed = 0; allowed <= (joins_rims_ ? 3 : 2); ++allowed) {
      for (std::size_t i = 0; i < lips.size(); ++i) {
        for (std::size_t j = i + 1; j < lips.size() && lips[i].is_open; ++j) {
          if (!lips[j].is_open || doubt(lips[i], lips[j]) > allowed) continue;
          join(lips[i], lips[j]);
          lips[i].is_open = lips[j].is_open = false;
        }
      }
    }
    rims_ += Index(std::ranges::count_if(lips, &Lip::is_open) > 1);
  }

  void join(const Lip& a, const Lip& b) {
    if (std::ranges::upper_bound(instances_, a.far_corner) !=
        std::ranges::upper_bound(instances_, b.far_corner))
      return;
    for (int end = 0; end < 2; ++end) joined_.join(a.ends[end], b.ends[end]);
  }

  DisjointSets joined_, pieces_;
  std::span<const Index> instances_;
  bool joins_rims_;
  std::vector<Fold> folds_;
  std::ptrdiff_t layered_ = 0;
  Index rims_ = 0;
};

}  // namespace

Seams find_seams(std::span<const Vec3> points, std::span<const Triangle> faces, std::span<const Index> place,
                 std::span<const Index> instances, bool joins_rims) {
  std::vector<bool> is_shared(points.size());
  for (Index vertex = 0; vertex < std::ssize(place); ++vertex) {
    if (place[vertex] != vertex) is_shared[place[vertex]] = true;
  }
  const std::vector<Index> opposite = opposite_sides(faces);
  std::vector<std::array<Index, 3>> sides;  // the places of its ends, and the side
  for (Index side = 0; side < std::ssize(opposite); ++side) {
    const Index from = place[side_of(faces, side)[0]], to = place[side_of(faces, side)[1]];
    if (from != to && (is_shared[from] || is_shared[to]))
      sides.push_back({std::min(from, to), std::max(from, to), side});
  }
  std::ranges::sort(sides);

  SeamFinder finder(faces, points.size(), instances, joins_rims);
  std::vector<Lip> lips;
  for (std::size_t i = 0; i < sides.size(); ++i) {
    const auto [low, high, side] = sides[i];
    std::array<Index, 2> ends = side_of(faces, side);
    const bool is_forward = place[ends[0]] == low;
    if (!is_forward) std::swap(ends[0], ends[1]);
    const Index far_corner = faces[side / 3][(side + 2) % 3];
    lips.push_back({ends, far_corner, area_vector(points, {ends[0], ends[1], far_corner}), is_forward,
                    opposite[side] == open_side});
    if (i + 1 < sides.size() && sides[i + 1][0] == low && sides[i + 1][1] == high) continue;
    finder.add_edge(lips);
    lips.clear();
  }
  return finder.finish(points.size(), std::ranges::count(opposite, open_side));
}

}  // namespace lissom::mesh_io
