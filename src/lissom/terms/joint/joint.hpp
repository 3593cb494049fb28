// How a joint lies in a batch.
//
// Each element is a child and its parent. The first is the joint's own, and a second is that of the joint
// which it follows. A coupling's are those of the joints that it sums.
#pragma once

#include "lissom/model/model.hpp"

namespace lissom {

/// In the order of a scene's choices.
enum class JointType : std::uint8_t { hinge, slide, ball, weld, coupling };
enum class JointDrive : std::uint8_t { none, target, speed, force };

inline constexpr int joint_nodes = 8;

/// Kinds differ in their outputs, and in their formulas: the drive's, and then the bound on its force.
struct JointKind : TermKind {
  enum class Family : std::uint8_t {
    axial,     ///< a hinge or a slide
    plain,     ///< a ball or a weld, which has no coordinate
    coupling,  ///< a coordinate alone
    mount,     ///< the slide of a fixture that `is_mount`, whose name it has
  };
  Family family = Family::axial;
  JointDrive drive = JointDrive::none;
  bool is_bounded = false;
};

/// A drive that `is_compelling` makes its motion whatever force that takes.
const JointKind& joint_kind(JointKind::Family family, JointDrive drive = JointDrive::none,
                            bool is_bounded = false, bool is_compelling = false);

/// The first constants, which act on its coordinate. What it lacks is zero, or infinite for a bound.
template <class S>
struct JointLaws {
  S stiffness, rest, damping, friction, armature, low, high, kp, kd, max_speed;
};

/// The constants of each element follow. They are of the rest shape.
template <class S>
struct JointFrame {
  Vector3<S> in_child, in_parent;  ///< its point, from each one's centre, or else from the origin
  Vector3<S> axis;                 ///< unit
  S position;                      ///< its coordinate there
  S ratio;
};

/// The settings of each element.
struct JointSettings {
  double type;
  double number;    ///< of its joint among all, which lasts when a model is cut into islands
  double collider;  ///< that is its parent, or -1
  double step;      ///< the scene's dt
};

/// The history. Its `JointTensions` follow, and then each element's travel, which counts a hinge's whole
/// turns.
template <class S>
struct JointHistory {
  S borne;
  S rate, acceleration;   ///< of its coordinate
  S before, rate_before;  ///< the coordinate and its rate at the last stage's start
  S slip;                 ///< how far friction has given
  S lag, aim;             ///< how far the drive has given, and how far its aim has come
};

/// The tensions with which the last stage ended, as forces. They only serve the next one's guess.
struct JointTensions {
  std::array<double, 6> closures;
  double gear, stop, drive;
};

template <class Row>
inline constexpr std::size_t width_of = sizeof(Row) / sizeof(double);

std::unique_ptr<Term> make_joint_term(const Model& model, const Topology& topology, const Batch& batch);

}  // namespace lissom
