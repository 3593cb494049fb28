#include "lissom/contact/patch_kernel.hpp"

#include <bit>
#include <utility>

#include "lissom/math/pack.hpp"

namespace lissom {
namespace {

using P = Pack<double>;
using F = Pack<float>;
constexpr int most = ClosePairs::most_corners;
static_assert(Patch::padding % lanes<double> == 0 && most % Patch::padding == 0 && most % lanes<float> == 0);

template <std::size_t... Lane>
LISSOM_INLINE Vector3<P> points_at(const Index* indices, const Vec3* points, std::index_sequence<Lane...>) {
  return {P{points[indices[Lane]].x...}, P{points[indices[Lane]].y...}, P{points[indices[Lane]].z...}};
}

LISSOM_INLINE Vector3<P> points_at(const Index* indices, const Vec3* points) {
  return points_at(indices, points, std::make_index_sequence<lanes<double>>());
}

// A box in each lane.
class LaneBounds {
 public:
  void include(const Vector3<P>& point) {
    low_ = {min(low_.x, point.x), min(low_.y, point.y), min(low_.z, point.z)};
    high_ = {max(high_.x, point.x), max(high_.y, point.y), max(high_.z, point.z)};
  }

  Bounds around_all() const {
    return {{least(low_.x), least(low_.y), least(low_.z)},
            {-least(-high_.x), -least(-high_.y), -least(-high_.z)}};
  }

 private:
  static double least(const P& pack) {
    double values[lanes<double>];
    store(values, pack);
    for (int half = lanes<double> / 2; half > 0; half /= 2) {
      for (int i = 0; i < half; ++i) values[i] = std::min(values[i], values[i + half]);
    }
    return values[0];
  }

  Vector3<P> low_{P(forever), P(forever), P(forever)}, high_{P(-forever), P(-forever), P(-forever)};
};

LISSOM_KERNEL Bounds residuals(const Patch& patch, const Vec3* points, const double* places,
                               const Mat3& map) {
  const auto in_lanes = [](const Vec3& column) { return Vector3<P>{P(column.x), P(column.y), P(column.z)}; };
  const Matrix3<P> maps{in_lanes(map.x), in_lanes(map.y), in_lanes(map.z)};
  const std::size_t count = patch.points.size();
  LaneBounds bounds;
  for (std::size_t i = 0; i < count; i += lanes<double>) {
    const Vector3<P> place{load(places + i), load(places + count + i), load(places + 2 * count + i)};
    bounds.include(points_at(&patch.points[i], points) - maps * place);
  }
  return bounds.around_all();
}

// Boxes are compared as floats, seen from a point that travels with them. The unit keeps the numbers within a
// float's range, and below 1.
struct FloatFrame {
  FloatFrame(const MovingBox& first, const MovingBox& second, double distance)
      : origins{first.from.min, first.to.min} {
    MovingBox both = first;
    both.include(second);
    per_length = 1 / (largest_magnitude(both.from.size()) + largest_magnitude(both.to.size()) + distance);
    width = float(distance * per_length + 4e-6);  // which covers the rounding of places and of times
  }

  std::array<Vec3, 2> origins;
  double per_length;
  float width;
};

// A different normal float for each point, so that points are compared in the lanes of their boxes.
float name_of_point(Index point) { return std::bit_cast<float>(point + (1 << 23)); }

// The primitives of one kind that come near the other patch. Columns of coordinates are numbered 3 x end +
// axis.
template <std::size_t Corners>
struct Front {
  std::array<Index, Corners> points[most];
  float names[Corners][most], low[6][most], high[6][most];
  int count;
};

// A patch's points at both ends of the path.
class Cloud {
 public:
  Cloud(const Patch& patch, const Path& path) : patch_(patch), count_(int(patch.points.size())) {
    box_.from = gather_end(0, path.from.data());
    box_.to = gather_end(1, path.to.data());
  }

  const MovingBox& box() const { return box_; }

  // Sets the fronts, and says whether there is anything in them.
  bool face(const MovingBox& other, double width, const FloatFrame& frame) {
    find_sides(other, width);
    Chosen chosen_vertices, chosen_edges, chosen_faces;
    vertices.count = choose_near(patch_.vertices, chosen_vertices);
    edges.count = choose_near(patch_.edges, chosen_edges);
    faces.count = choose_near(patch_.faces, chosen_faces);
    if (vertices.count + edges.count + faces.count == 0) return false;
    for (int column = 0; column < 6; ++column) {
      const double origin = frame.origins[column / 3][column % 3];
      for (int first = 0; first < count_; first += Patch::padding) {
        for (int i = first; i < first + Patch::padding; ++i)
          in_frame_[column][i] = float(frame.per_length * (places_[column][i] - origin));
      }
    }
    enclose(patch_.vertices, chosen_vertices, vertices);
    enclose(patch_.edges, chosen_edges, edges);
    enclose(patch_.faces, chosen_faces, faces);
    return true;
  }

  Front<1> vertices;
  Front<2> edges;
  Front<3> faces;

 private:
  using Chosen = std::array<std::uint8_t, most>;

  Bounds gather_end(int end, const Vec3* points) {
    LaneBounds bounds;
    for (int i = 0; i < count_; i += lanes<double>) {
      const Vector3<P> point = points_at(&patch_.points[i], points);
      bounds.include(point);
      for (int axis = 0; axis < 3; ++axis) store(&places_[3 * end + axis][i], point[axis]);
    }
    return bounds.around_all();
  }

  // A bit for each side of the other box that a point stays beyond.
  void find_sides(const MovingBox& other, double width) {
    for (int first = 0; first < count_; first += lanes<double>) {
      P bits(0.0);
      for (int axis = 0; axis < 3; ++axis) {
        const P from = load(&places_[axis][first]), to = load(&places_[3 + axis][first]);
        const P above = min(from - P(other.from.max[axis]), to - P(other.to.max[axis]));
        const P below = min(P(other.from.min[axis]) - from, P(other.to.min[axis]) - to);
        bits = P(4.0) * bits + select(above > P(width), P(2.0), select(below > P(width), P(1.0), P(0.0)));
      }
      double values[lanes<double>];
      store(values, bits);
      for (int i = 0; i < lanes<double>; ++i) sides_[first + i] = int(values[i]);
    }
  }

  template <std::size_t Corners>
  int choose_near(const std::vector<Patch::Primitive<Corners>>& primitives, Chosen& chosen) const {
    int count = 0, index = 0;
    for (const Patch::Primitive<Corners>& primitive : primitives) {
      int common = ~0;
      for (const int corner : primitive) common &= sides_[corner];
      chosen[count] = std::uint8_t(index++);
      count += int(common == 0);
    }
    return count;
  }

  template <std::size_t Corners>
  void enclose(const std::vector<Patch::Primitive<Corners>>& primitives, const Chosen& chosen,
               Front<Corners>& front) const {
    if (front.count == 0) return;
    const int last = (front.count - 1) / lanes<float> * lanes<float>;  // this pack has spare lanes
    for (auto& column : front.names) store(column + last, F(0.0F));
    for (auto& column : front.low) store(column + last, F(0.0F));
    for (auto& column : front.high) store(column + last, F(0.0F));
    for (int i = 0; i < front.count; ++i) {
      const Patch::Primitive<Corners> corners = primitives[chosen[i]];
      for (std::size_t k = 0; k < Corners; ++k)
        front.names[k][i] = name_of_point(front.points[i][k] = patch_.points[corners[k]]);
      for (int column = 0; column < 6; ++column) {
        float low = in_frame_[column][corners[0]], high = low;
        for (std::size_t k = 1; k < Corners; ++k) {
          low = std::min(low, in_frame_[column][corners[k]]);
          high = std::max(high, in_frame_[column][corners[k]]);
        }
        front.low[column][i] = low;
        front.high[column][i] = high;
      }
    }
  }

  const Patch& patch_;
  int count_;
  MovingBox box_;
  double places_[6][most];
  float in_frame_[6][most];
  int sides_[most];
};

// A bit for each lane, from `first` on, whose box comes within the width of box `own`, as in `come_within`,
// and which shares no point with it.
template <std::size_t Own, std::size_t Other>
LISSOM_INLINE unsigned lanes_within(float width, const Front<Own>& one, int own, const Front<Other>& other,
                                    int first) {
  static constexpr float bits[]{1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
  const F zero(0.0F);
  F excess[2][6], lasting(-1.0F), last(-1.0F);
  for (int axis = 0; axis < 3; ++axis) {
    for (int end = 0; end < 2; ++end) {
      const int column = 3 * end + axis;
      excess[end][axis] = F(one.low[column][own] - width) - load(&other.high[column][first]);
      excess[end][3 + axis] = load(&other.low[column][first]) - F(one.high[column][own] + width);
    }
  }
  for (int side = 0; side < 6; ++side) {
    lasting = max(lasting, min(excess[0][side], excess[1][side]));
    last = max(last, excess[1][side]);
  }
  auto is_within = !(lasting > zero);
  for (const auto& names : one.names) {
    for (const auto& others : other.names) is_within = is_within && !(F(names[own]) == load(others + first));
  }
  if (any(is_within && last > zero)) {
    F enter = zero, leave(1.0F);
    for (int side = 0; side < 6; ++side) {
      const F time = excess[0][side] / (excess[0][side] - excess[1][side]);
      enter = select(excess[0][side] > zero, max(enter, time), enter);
      leave = select(excess[1][side] > zero, min(leave, time), leave);
    }
    is_within = is_within && !(enter > leave);
  }
  return unsigned(sum_of_lanes(select(is_within, load(bits), zero)));
}

std::array<Index, 4> points_of(const std::array<Index, 1>& vertex, const Triangle& face) {
  return {vertex[0], face[0], face[1], face[2]};
}

std::array<Index, 4> points_of(const Edge& first, const Edge& second) {
  const std::array both{&first, &second};  // a branch could not be predicted
  const Edge &low = *both[first[0] > second[0]], &high = *both[first[0] < second[0]];
  return {low[0], low[1], high[0], high[1]};
}

// Appends to so many pairs, and returns their new count.
template <std::size_t Own, std::size_t Other>
std::size_t match(const Front<Own>& one, const Front<Other>& other, float width, bool same,
                  std::array<Index, 4>* pairs, std::size_t count) {
  for (int i = 0; i < one.count; ++i) {
    const int begin = same ? i + 1 : 0;
    for (int first = begin / lanes<float> * lanes<float>; first < other.count; first += lanes<float>) {
      unsigned near = lanes_within(width, one, i, other, first) & (~0U << std::max(begin - first, 0)) &
                      ~(~0U << std::min(other.count - first, lanes<float>));
      for (; near != 0; near &= near - 1)
        pairs[count++] = points_of(one.points[i], other.points[first + std::countr_zero(near)]);
    }
  }
  return count;
}

void match(const Cloud& one, const Cloud& other, float width, ClosePairs& pairs) {
  const bool same = &one == &other;
  std::size_t count = match(one.vertices, other.faces, width, false, pairs.with_face.data(), 0);
  if (!same) count = match(other.vertices, one.faces, width, false, pairs.with_face.data(), count);
  pairs.with_face_count = count;
  pairs.of_edges_count = match(one.edges, other.edges, width, same, pairs.of_edges.data(), 0);
}

LISSOM_KERNEL void close_boxes(const Patch& first, const Patch& second, const Path& path, double width,
                               ClosePairs& pairs) {
  pairs.with_face_count = pairs.of_edges_count = 0;
  const bool same = &first == &second;
  Cloud one(first, path), other(second, path);
  if (!come_within(width, one.box(), other.box())) return;
  const FloatFrame frame(one.box(), other.box(), width);
  if (one.face(other.box(), width, frame) && (same || other.face(one.box(), width, frame)))
    match(one, same ? one : other, frame.width, pairs);
}

}  // namespace

template <>
PatchKernels patch_kernels<compiled_set>() {
  return {close_boxes, residuals};
}

}  // namespace lissom
