// Prescribed rigid motions.
#pragma once

#include <array>
#include <optional>

#include "lissom/math/vector.hpp"
#include "lissom/model/expression.hpp"

namespace lissom {

/// A rotation about a fixed line.
struct Rotation {
  Vec3 axis{0, 0, 1};  ///< unit
  Vec3 center;
  Expression degrees;
};

/// Takes a point of the rest shape to rotation x point + shift.
template <class S>
struct BasicPose {
  Matrix3<S> rotation = Matrix3<S>::identity();
  Vector3<S> shift;

  Vector3<S> operator()(const Vector3<S>& rest) const { return rotation * rest + shift; }
  /// What takes a point from where this pose has it to where the other one does.
  BasicPose motion_to(const BasicPose& other) const {
    const Matrix3<S> relative = other.rotation * transposed(rotation);
    return {relative, other.shift - relative * shift};
  }
};
using Pose = BasicPose<double>;

/// The velocities of a rigid motion.
struct Twist {
  Vec3 velocity;  ///< at the origin
  Vec3 spin;

  Vec3 at(const Vec3& place) const { return velocity + cross(spin, place); }
};

/// A unit quaternion: w, x, y, z.
using Quaternion = std::array<double, 4>;

Mat3 rotation_of(const Quaternion& quaternion);

/// The one whose w is not negative.
Quaternion quaternion_of(const Mat3& rotation);

/// Where the rest shape's origin was at one time, and how the shape was turned about it.
struct RecordedPose {
  double time = 0;
  Vec3 position;
  Quaternion orientation{1, 0, 0, 0};
};

/// How a collider moves: it is turned, then put in its recorded pose, then translated.
struct Motion {
  std::optional<Rotation> rotation;
  /// By rising time. Between two rows it moves straight and turns evenly, the short way; beyond the ends it
  /// rests.
  std::vector<RecordedPose> recorded;
  std::array<Expression, 3> translate;
  /// The pose at time 0, if the formulas may be replaced on the way. Joints and bonds count from it.
  std::optional<Pose> first;

  /// Not finite where an expression is not.
  Pose at(double time) const;

  /// Just before a time, by a difference over a small part of `span`.
  Twist twist_at(double time, double span) const;

  /// A bound on the angle through which it turns between two times, in degrees.
  double degrees_between(double from, double to) const;
};

}  // namespace lissom
