#include "lissom/contact/close_boxes.hpp"

namespace lissom {
namespace {

template <class Primitive>
struct Boxed {
  Primitive points;
  MovingBox box;
};

// A bit for each side of the box that the point is beyond.
unsigned sides_beyond(const Vec3& point, const Bounds& box, double width) {
  unsigned sides = 0;
  for (int axis = 0; axis < 3; ++axis) {
    sides = sides << 2 | unsigned(point[axis] - box.max[axis] > width) << 1 |
            unsigned(box.min[axis] - point[axis] > width);
  }
  return sides;
}

// The primitives of one patch that come near another.
class Front {
 public:
  void select(const Patch& patch, const Path& path, const MovingBox& other, double width) {
    sides_.resize(std::max(sides_.size(), path.to.size()));
    for (const Index point : patch.points) {
      sides_[point] =
          sides_beyond(path.from[point], other.from, width) & sides_beyond(path.to[point], other.to, width);
    }
    select(patch.vertices, path, vertices);
    select(patch.edges, path, edges);
    select(patch.faces, path, faces);
  }

  std::vector<Boxed<std::array<Index, 1>>> vertices;
  std::vector<Boxed<Edge>> edges;
  std::vector<Boxed<Triangle>> faces;

 private:
  template <class Primitive>
  void select(const std::vector<Primitive>& primitives, const Path& path,
              std::vector<Boxed<Primitive>>& near) const {
    near.clear();
    for (const Primitive& primitive : primitives) {
      unsigned common = ~0U;
      for (const Index point : primitive) common &= sides_[point];
      if (common == 0) near.push_back({primitive, path.box_of(primitive)});
    }
  }

  std::vector<std::uint8_t> sides_;  // for each point, those that it stays beyond
};

// All that some boxes cover on their way, seen from a point that travels with them. As columns of floats they
// are compared several at a time.
class Sweeps {
 public:
  using Sweep = std::array<float, 6>;  // the least corner, then the greatest negated

  // The unit keeps the numbers within a float's range, and below 1.
  void set_frame(const MovingBox& first, const MovingBox& second, double width) {
    from_ = first.from.min;
    to_ = first.to.min;
    MovingBox both = first;
    both.include(second);
    per_length_ = 1 / (largest_magnitude(both.from.size()) + largest_magnitude(both.to.size()) + width);
    width_ = float(width * per_length_ + 1e-6);
  }

  template <class Primitive>
  void assign(const std::vector<Boxed<Primitive>>& primitives) {
    for (std::vector<float>& column : columns_) column.resize(primitives.size());
    overlaps_.resize(primitives.size());
    near_.resize(primitives.size());
    for (std::size_t i = 0; i < primitives.size(); ++i) {
      const Sweep sweep = sweep_of(primitives[i].box);
      for (int side = 0; side < 6; ++side) columns_[side][i] = sweep[side];
    }
  }

  // Those from `begin` on that may come within the width of the box.
  std::span<const Index> near(const MovingBox& box, std::size_t begin) {
    const Sweep own = sweep_of(box);
    Sweep limit;
    for (int side = 0; side < 6; ++side) limit[side] = width_ - own[(side + 3) % 6];
    const std::size_t end = near_.size();
    for (std::size_t i = begin; i < end; ++i) {
      Index overlap = 1;
      for (int side = 0; side < 6; ++side) overlap &= Index(columns_[side][i] <= limit[side]);
      overlaps_[i] = overlap;
    }
    std::size_t count = 0;
    for (std::size_t i = begin; i < end; ++i) {
      near_[count] = Index(i);
      count += overlaps_[i];
    }
    return std::span(near_).first(count);
  }

 private:
  Sweep sweep_of(const MovingBox& box) const {
    Sweep sweep;
    for (int axis = 0; axis < 3; ++axis) {
      const double from = from_[axis], to = to_[axis];
      sweep[axis] = float(per_length_ * std::min(box.from.min[axis] - from, box.to.min[axis] - to));
      sweep[axis + 3] = float(per_length_ * std::min(from - box.from.max[axis], to - box.to.max[axis]));
    }
    return sweep;
  }

  Vec3 from_, to_;
  double per_length_ = 0;
  float width_ = 0;
  std::array<std::vector<float>, 6> columns_;
  std::vector<Index> overlaps_, near_;
};

template <class First, class Second>
bool share_a_point(const First& first, const Second& second) {
  bool shared = false;
  for (const Index a : first) {
    for (const Index b : second) shared |= a == b;
  }
  return shared;
}

void add_pair(const std::array<Index, 1>& vertex, const Triangle& face, ClosePairs& pairs) {
  pairs.with_face.push_back({vertex[0], face[0], face[1], face[2]});
}

void add_pair(const Edge& first, const Edge& second, ClosePairs& pairs) {
  const auto [low, high] = first[0] < second[0] ? std::tie(first, second) : std::tie(second, first);
  pairs.of_edges.push_back({low[0], low[1], high[0], high[1]});
}

// Holds the arrays that one call after another fills.
class Matcher {
 public:
  const ClosePairs& run(const Patch& first, const Patch& second, const Path& path, double width) {
    pairs_.with_face.clear();
    pairs_.of_edges.clear();
    const MovingBox first_box = path.box_of(first.points), second_box = path.box_of(second.points);
    if (!come_within(width, first_box, second_box)) return pairs_;
    sweeps_.set_frame(first_box, second_box, width);
    const bool same = &first == &second;
    Front &one = fronts_[0], &other = fronts_[same ? 0 : 1];
    one.select(first, path, second_box, width);
    if (!same) other.select(second, path, first_box, width);
    match(one.vertices, other.faces, width, false);
    if (!same) match(other.vertices, one.faces, width, false);
    match(one.edges, other.edges, width, same);
    return pairs_;
  }

 private:
  template <class First, class Second>
  void match(const std::vector<Boxed<First>>& firsts, const std::vector<Boxed<Second>>& seconds, double width,
             bool same) {
    if (firsts.empty() || seconds.empty()) return;
    sweeps_.assign(seconds);
    for (std::size_t i = 0; i < firsts.size(); ++i) {
      const auto& [points, box] = firsts[i];
      for (const Index j : sweeps_.near(box, same ? i + 1 : 0)) {
        if (!share_a_point(points, seconds[j].points) && come_within(width, box, seconds[j].box)) {
          add_pair(points, seconds[j].points, pairs_);
        }
      }
    }
  }

  std::array<Front, 2> fronts_;
  Sweeps sweeps_;
  ClosePairs pairs_;
};

}  // namespace

const ClosePairs& close_boxes(const Patch& first, const Patch& second, const Path& path, double width) {
  thread_local Matcher matcher;
  return matcher.run(first, second, path, width);
}

}  // namespace lissom
