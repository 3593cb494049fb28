#pragma once

#include <array>

#include "lissom/energy/friction.hpp"
#include "lissom/math/vector.hpp"

namespace lissom {

/// An energy of one vector, with its gradient and Hessian.
struct Response {
  double energy = 0;
  Vec3 gradient;
  Mat3 hessian;
};

/// A contact with its geometry frozen: a convex energy of the one relative position
/// offset = sum of weights[i] x position[vertices[i]] - origin.
///
/// Contacts are far stiffer, and far less linear, than solids. Minimisers therefore solve for links
/// themselves, where for all else a quadratic is enough.
struct Link {
  /// The directions in which `friction` acts. Only a contact has a gap and a barrier.
  enum class Kind : std::uint8_t {
    contact,  ///< across the normal
    axial,    ///< along it, as a drive's
  };

  int count = 0;
  std::array<Index, 4> vertices{};
  std::array<double, 4> weights{};
  Vec3 origin;

  Vec3 normal;
  double gap = 0;        ///< at zero offset
  double least_gap = 0;  ///< below this the barrier goes on as a parabola, so any offset has an energy
  Barrier barrier;
  Vec3 slip;  ///< at zero offset
  Friction friction;
  Kind kind = Kind::contact;

  Vec3 offset_at(const Field& position) const {
    Vec3 sum;
    for (int i = 0; i < count; ++i) sum += weights[i] * position[vertices[i]];
    return sum - origin;
  }
  double gap_at(const Vec3& offset) const { return gap + dot(normal, offset); }
  Vec3 slip_at(const Vec3& offset) const {
    const Vec3 along = dot(normal, offset) * normal;
    return kind == Kind::contact ? slip + offset - along : slip + along;
  }

  Curve pressing(double at_gap) const {
    if (kind != Kind::contact) return {};
    if (at_gap >= least_gap) return barrier.at(at_gap);
    const Curve end = barrier.at(least_gap);
    const double beyond = at_gap - least_gap;
    return {end.value + beyond * (end.slope + beyond * end.curvature / 2), end.slope + beyond * end.curvature,
            end.curvature};
  }

  template <bool WithHessian>
  Response rubbing(const Vec3& at_slip) const {
    if (friction.limit == 0) return {};
    const double length = norm(at_slip), secant = friction.secant(length);
    const Curve curve = friction.at(length);
    Response response{curve.value, secant * at_slip};
    if (WithHessian) {
      const Mat3 along = outer(secant * normal, normal);
      response.hessian = kind == Kind::contact ? Mat3::diagonal(secant) - along : along;
      if (length > 0)
        response.hessian += outer((curve.curvature - secant) * (at_slip / length), at_slip / length);
    }
    return response;
  }

  template <bool WithHessian = true>
  Response respond(const Vec3& offset) const {
    Response response = rubbing<WithHessian>(slip_at(offset));
    const Curve curve = pressing(gap_at(offset));
    response.energy += curve.value;
    response.gradient += curve.slope * normal;
    if (WithHessian && curve.curvature > 0) response.hessian += outer(curve.curvature * normal, normal);
    return response;
  }

  /// Where to linearise next, when the linearisation at `from` has led to the offset `to`. Newton's method
  /// overshoots a barrier and jumps across sticking; it is the force that it predicts which can be trusted.
  Vec3 next_linearisation(const Vec3& from, const Vec3& to) const;
};

}  // namespace lissom
