// What a joint measures between two affine bodies, with its slopes, over any scalar.
//
// A point of either is linear in its control points. A direction turns with the frame of its two longest
// axes: a moment that passed through the thinnest would shear a slender body.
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

  /// Those that it moves.
  int nodes() const { return rigids[1] != nullptr ? joint_nodes : joint_nodes / 2; }
};

template <class S>
Vector3<S> lifted(const Vec3& vector) {
  return {S(vector.x), S(vector.y), S(vector.z)};
}

/// One side of a joint, with the rotation of `Model::pose_of`.
template <class S>
class LinkPose {
 public:
  /// That of a parent which is no rigid.
  explicit LinkPose(const Matrix3<S>& rotation) : rotation_(rotation) {}

  LinkPose(const Rigid& rigid, const Vector3<S>* controls) : rigid_(&rigid) {
    using std::sqrt;
    std::array<Vector3<S>, 2> images{};
    for (int axis = 0; axis < 2; ++axis) {
      for (int corner = 1; corner < 4; ++corner)
        images[axis] += S(share_of(corner, axis)) * (controls[corner] - controls[0]);
    }
    per_length_ = S(1) / sqrt(squared_norm(images[0]));
    along_ = per_length_ * images[0];
    shear_ = dot(images[1], along_);
    const Vector3<S> across = images[1] - shear_ * along_;
    per_width_ = S(1) / sqrt(squared_norm(across));
    const Vector3<S> second = per_width_ * across;
    normal_ = cross(along_, second);
    rotation_ = outer(along_, lifted<S>(rigid.axes.x)) + outer(second, lifted<S>(rigid.axes.y)) +
                outer(normal_, lifted<S>(rigid.axes.z));
  }

  Vector3<S> turned(const Vector3<S>& way) const { return rotation_ * way; }

  /// Sets the control points' shares in the point at an arm from the centre. Returns the way to it from the
  /// first of them, which loses no digits far from the origin.
  Vector3<S> reach(const Vector3<S>* controls, const Vector3<S>& arm, S* weights) const {
    Vector3<S> way;
    for (int corner = 0; corner < 4; ++corner) {
      const Vec3 slope = rigid_->axes * Vec3{share_of(corner, 0), share_of(corner, 1), share_of(corner, 2)};
      weights[corner] = S(0.25) + dot(lifted<S>(slope), arm);
      if (corner > 0) way += weights[corner] * (controls[corner] - controls[0]);
    }
    return way;
  }

  /// Adds the forces on the control points that do the work of a moment on its turn.
  void add_moment(const Vector3<S>& moment, Vector3<S>* forces) const {
    if (rigid_ == nullptr) return;
    const Vector3<S> on_second = dot(moment, along_) * per_width_ * normal_,
                     on_first = per_length_ * (cross(moment, along_) - shear_ * on_second);
    for (int corner = 0; corner < 4; ++corner)
      forces[corner] += S(share_of(corner, 0)) * on_first + S(share_of(corner, 1)) * on_second;
  }

 private:
  // Of a control point in the image of a principal axis.
  double share_of(int corner, int axis) const {
    return control_signs[corner][axis] / (4 * rigid_->radii[axis]);
  }

  const Rigid* rigid_ = nullptr;
  Matrix3<S> rotation_;
  Vector3<S> along_, normal_;
  S per_length_{}, per_width_{}, shear_{};
};

/// An element at some positions.
template <class S>
class JointPose {
 public:
  /// `ground` is the motion since rest of a parent that is no rigid.
  JointPose(const JointShape& shape, const JointFrame<S>& frame, const Nodes<S, joint_nodes>& nodes,
            const BasicPose<S>& ground)
      : shape_(shape),
        child_(*shape.rigids[0], nodes.data()),
        parent_(shape.rigids[1] != nullptr ? LinkPose<S>(*shape.rigids[1], &nodes[4])
                                           : LinkPose<S>(ground.rotation)) {
    using std::sqrt;
    const Vector3<S> across = cross(frame.axis, lifted<S>(shape.aside)),
                     first = across / sqrt(squared_norm(across));
    const Matrix3<S> ways{first, cross(frame.axis, first), frame.axis};
    for (int i = 0; i < 3; ++i)
      of_child_[i] = child_.turned(ways[i]), of_parent_[i] = parent_.turned(ways[i]);
    opening_ = child_.reach(nodes.data(), frame.in_child, weights_.data());
    if (shape.rigids[1] == nullptr) {
      opening_ += nodes[0] - ground(frame.in_parent);
      return;
    }
    opening_ += nodes[0] - nodes[4] - parent_.reach(&nodes[4], frame.in_parent, &weights_[4]);
    for (int i = 4; i < joint_nodes; ++i) weights_[i] = -weights_[i];
  }

  /// A slide's travel since rest, or a hinge's turn within half a turn of `near`.
  Measure<S> coordinate(double near) const {
    if (shape_.type == JointType::slide) return opening_along(of_parent_.z, true);
    const S x = dot(of_child_.x, of_parent_.x), y = dot(of_child_.x, of_parent_.y);
    const S by_y = x / (x * x + y * y), by_x = -y / (x * x + y * y);
    const double angle =
        near + std::remainder(std::atan2(value_of(y), value_of(x)) - near, 2 * std::numbers::pi);
    // The terms after the first are zero, and carry the derivatives.
    return twisting(
        S(angle) + S(value_of(by_y)) * (y - S(value_of(y))) + S(value_of(by_x)) * (x - S(value_of(x))),
        cross(of_child_.x, by_y * of_parent_.y + by_x * of_parent_.x));
  }

  /// The lengths that are zero while it holds together.
  std::vector<Measure<S>> closures() const {
    std::vector<Measure<S>> all;
    all.reserve(6);
    const bool slides = shape_.type == JointType::slide;
    for (int axis = 0; axis < (slides ? 2 : 3); ++axis)
      all.push_back(opening_along(slides ? of_parent_[axis] : Matrix3<S>::identity()[axis], slides));
    const auto keep_square = [&](const Vector3<S>& own, const Vector3<S>& other) {
      all.push_back(twisting(S(shape_.size) * dot(own, other), S(shape_.size) * cross(own, other)));
    };
    if (shape_.type == JointType::ball) return all;
    keep_square(of_child_.z, of_parent_.x);
    keep_square(of_child_.z, of_parent_.y);
    if (shape_.type != JointType::hinge) keep_square(of_child_.x, of_parent_.y);
    return all;
  }

 private:
  Measure<S> opening_along(const Vector3<S>& way, bool is_parents) const {
    Measure<S> measure{dot(opening_, way)};
    for (int i = 0; i < joint_nodes; ++i) measure.slopes[i] = weights_[i] * way;
    if (is_parents) parent_.add_moment(cross(way, opening_), &measure.slopes[4]);
    return measure;
  }

  // A value that grows by this vector times the child's turn relative to the parent.
  Measure<S> twisting(const S& value, const Vector3<S>& by_turn) const {
    Measure<S> measure{value};
    child_.add_moment(by_turn, measure.slopes.data());
    parent_.add_moment(-by_turn, &measure.slopes[4]);
    return measure;
  }

  const JointShape& shape_;
  LinkPose<S> child_, parent_;
  Matrix3<S> of_child_, of_parent_;  // the joint's frame on each: two directions across the axis, and that
  Vector3<S> opening_;               // from the parent's point to the child's
  std::array<S, joint_nodes> weights_{};
};

}  // namespace lissom
