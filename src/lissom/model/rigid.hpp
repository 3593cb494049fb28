// Rigid bodies and regions, and what reads them.
#pragma once

#include <span>
#include <string>

#include "lissom/geometry/mass.hpp"
#include "lissom/model/motion.hpp"

namespace lissom {

/// The signs of a rigid's four control points along its three principal axes.
inline constexpr std::array<Vec3, 4> control_signs{{{1, 1, 1}, {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}}};

/// Vertices that move as one: an affine body (Lan et al. 2022).
///
/// Its unknowns are four further vertices, its control points, which form a tet. With a quarter of the mass
/// each, they have the body's own centre and inertia. Its embedded vertices are fixed affine sums of them, so
/// a straight move of those is a straight move of every vertex. A stiff energy keeps the tet's shape.
struct Rigid {
  std::string name;
  Index body = -1;  ///< the rigid body, or -1 for a region of soft ones, whose control points have no mass
  Index first_control = 0;
  /// Ascending: the body's own vertices, those attached to it, and last the centre.
  std::vector<Index> embedded;
  Mat3 axes = Mat3::identity();  ///< principal, at rest
  Vec3 radii;                    ///< along those: the root of the mass's mean squared coordinate
  /// The sum of radius^2 axis axis^T, to full precision: two equal radii have only half their digits.
  Mat3 spread;

  /// A vertex of its own at the centre of mass.
  Index center() const { return first_control + 4; }

  /// The shares of the control points in a point that lies `offset` from the centre at rest.
  std::array<double, 4> weights_at(const Vec3& offset) const;

  /// The linear part of its motion since rest: a rotation, but for the strain that its stiffness allows.
  Mat3 deformation(std::span<const Vec3> position) const;
};

/// Sums the loads on several things about a point that moves, as a robot's wrist does.
struct Sensor {
  struct Source {
    enum class Kind : std::uint8_t { fixture, collider, rigid, batch };
    Kind kind;
    Index index;
  };

  std::string name;
  std::vector<Source> sources;
  Vec3 point;                    ///< in the rest shape
  std::optional<Source> mount;   ///< what the point moves with; never a batch
  bool has_own_axes = false;     ///< whether its readings turn with the mount, or are in the world's axes
  Mat3 axes = Mat3::identity();  ///< before that turn
};

}  // namespace lissom
