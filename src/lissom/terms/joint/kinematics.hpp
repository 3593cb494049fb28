// What a joint measures between two affine bodies, with its slopes, over any scalar. A point or a direction
// of either is linear in its control points.
#pragma once

#include <numbers>

#include "lissom/energy/element.hpp"
#include "lissom/math/tape.hpp"
#include "lissom/terms/joint/joint.hpp"

namespace lissom {

/// A number, and its gradient by an element's nodes.
template <class S>
struct Measure {
  S value{};
  Nodes<S, joint_nodes> slopes{};
};

/// What does not vary of an element.
struct JointShape {
  JointType type;
  std::array<const Rigid*, 2> rigids;  ///< the child, and the parent or null
  Vec3 aside;                          ///< far from the axis, so as to make a frame with it
  double size;                         ///< the length by which a turn counts
};

/// An element at some positions.
template <class S>
class JointPose {
 public:
  /// `ground` is the motion since rest of a parent that is no rigid.
  JointPose(const JointShape& shape, const JointFrame<S>& frame, const Nodes<S, joint_nodes>& nodes,
            const BasicPose<S>& ground)
      : shape_(shape), frame_(frame), nodes_(nodes), ground_(ground) {
    using std::sqrt;
    const Vector3<S> across = cross(frame.axis, lifted(shape.aside));
    first_ = across / sqrt(squared_norm(across));
    second_ = cross(frame.axis, first_);
  }

  /// A slide's travel since rest, or a hinge's turn within half a turn of `near`.
  Measure<S> coordinate(double near) const {
    if (shape_.type == JointType::slide) return product(opening(), direction(parent, frame_.axis));
    const Linear hand = direction(child, first_);
    const Measure<S> x = product(hand, direction(parent, first_)),
                     y = product(hand, direction(parent, second_));
    const S square = x.value * x.value + y.value * y.value, by_y = x.value / square, by_x = -y.value / square;
    const double angle =
        near + std::remainder(std::atan2(value_of(y.value), value_of(x.value)) - near, 2 * std::numbers::pi);
    // The terms after the first are zero, and carry the derivatives.
    Measure<S> turn{S(angle) + S(value_of(by_y)) * (y.value - S(value_of(y.value))) +
                    S(value_of(by_x)) * (x.value - S(value_of(x.value)))};
    for (int i = 0; i < joint_nodes; ++i) turn.slopes[i] = by_y * y.slopes[i] + by_x * x.slopes[i];
    return turn;
  }

  /// The lengths that are zero while it holds together.
  std::vector<Measure<S>> closures() const {
    std::vector<Measure<S>> all;
    all.reserve(12);
    const auto add_components = [&](const Linear& vector) {
      for (int axis = 0; axis < 3; ++axis) {
        Measure<S>& one = all.emplace_back(Measure<S>{vector.value[axis]});
        for (int i = 0; i < joint_nodes; ++i) one.slopes[i][axis] = vector.weights[i];
      }
    };
    const auto align = [&](const Vector3<S>& way) {
      const Vector3<S> arm = S(shape_.size) * way;
      add_components(direction(child, arm) - direction(parent, arm));
    };
    if (shape_.type != JointType::slide) add_components(opening());
    if (shape_.type != JointType::ball) align(frame_.axis);
    if (shape_.type == JointType::weld || shape_.type == JointType::slide) align(first_), align(second_);
    if (shape_.type == JointType::slide) {
      for (const Vector3<S>& way : {first_, second_})
        all.push_back(product(opening(), direction(parent, way)));
    }
    return all;
  }

 private:
  static constexpr int child = 0, parent = 1;

  struct Linear {
    Vector3<S> value;
    std::array<S, joint_nodes> weights{};

    Linear operator-(const Linear& other) const {
      Linear difference{value - other.value};
      for (int i = 0; i < joint_nodes; ++i) difference.weights[i] = weights[i] - other.weights[i];
      return difference;
    }
  };

  static Vector3<S> lifted(const Vec3& vector) { return {S(vector.x), S(vector.y), S(vector.z)}; }

  static Measure<S> product(const Linear& a, const Linear& b) {
    Measure<S> result{dot(a.value, b.value)};
    for (int i = 0; i < joint_nodes; ++i) result.slopes[i] = a.weights[i] * b.value + b.weights[i] * a.value;
    return result;
  }

  // The arm's share in each control point is added to `share`. From the first, so that no digits are lost.
  Linear sum(int side, const Vector3<S>& arm, double share) const {
    const Rigid& rigid = *shape_.rigids[side];
    Vector3<S> along;
    for (int axis = 0; axis < 3; ++axis)
      along[axis] = dot(lifted(rigid.axes[axis] / (4 * rigid.radii[axis])), arm);
    Linear result;
    for (int corner = 0, i = 4 * side; corner < 4; ++corner, ++i) {
      result.weights[i] = S(share) + dot(lifted(control_signs[corner]), along);
      if (corner > 0) result.value += result.weights[i] * (nodes_[i] - nodes_[4 * side]);
    }
    return result;
  }

  Linear direction(int side, const Vector3<S>& way) const {
    return shape_.rigids[side] != nullptr ? sum(side, way, 0) : Linear{ground_.rotation * way};
  }

  // From the parent's point to the child's.
  Linear opening() const {
    Linear own = sum(child, frame_.in_child, 0.25);
    if (shape_.rigids[parent] == nullptr) {
      own.value += nodes_[0] - ground_(frame_.in_parent);
      return own;
    }
    own.value += nodes_[0] - nodes_[4];
    return own - sum(parent, frame_.in_parent, 0.25);
  }

  const JointShape& shape_;
  const JointFrame<S>& frame_;
  Nodes<S, joint_nodes> nodes_;
  BasicPose<S> ground_;
  Vector3<S> first_, second_;  // across the axis
};

}  // namespace lissom
