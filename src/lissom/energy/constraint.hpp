#pragma once

#include <array>

#include "lissom/energy/cohesion.hpp"
#include "lissom/energy/constraint_rows.hpp"
#include "lissom/energy/friction.hpp"
#include "lissom/math/vector.hpp"

namespace lissom {

/// An energy of one vector, with its gradient and Hessian.
struct Response {
  double energy = 0;
  Vec3 gradient;
  Mat3 hessian;
};

/// The directions in which a constraint's `slip` counts. Only a contact has a gap and a barrier.
enum class ConstraintKind : std::uint8_t {
  contact,  ///< across the normal
  axial,    ///< along it, as a drive's
  bond,     ///< all, with `cohesion` in place of `friction`
  rows,     ///< all, with the laws of its `rows`, as a joint's
};

/// A contact with its geometry frozen, a drive, a bond or a joint: an energy of the one relative position
/// offset = sum of weights[i] x position[vertices[i]] - origin.
///
/// Contacts are far stiffer, and far less linear, than solids. Minimisers therefore solve for constraints
/// themselves, where for all else a quadratic is enough.
template <class S>
struct BasicConstraint {
  using Kind = ConstraintKind;
  using Vector = Vector3<S>;

  static constexpr int most_vertices = 5;

  int count = 0;
  std::array<Index, most_vertices> vertices{};
  std::array<S, most_vertices> weights{};
  Vector origin;

  Vector normal;
  S gap{0};              ///< at zero offset
  double least_gap = 0;  ///< below this the barrier goes on as a parabola, so any offset has an energy
  double lead =
      0;  ///< from `gap` to the one at which its force is expected, where minimisers linearise it first
  BasicBarrier<S> barrier;
  Vector slip;  ///< at zero offset
  Friction<S> friction;
  Kind kind = Kind::contact;
  bool softens = false;  ///< until then an overloaded bond hardens gently; only this is not convex
  bool has_lever = false;
  Cohesion<S> cohesion;
  /// In place of vertices and weights, so that `count` is zero. Its term keeps them.
  const ConstraintRows* rows = nullptr;

  /// A point at some height above the triangle of vertices 1 to 3 swings as that tilts. With a lever, the
  /// offset also gains tilt_of(i) times each corner's position along the normal.
  std::array<Vector, 2> tilts{};
  Vector tilt_of(int i) const { return i == 0 ? Vector() : i == 1 ? -(tilts[0] + tilts[1]) : tilts[i - 2]; }

  /// What a move of one vertex adds to the offset.
  Vec3 carried(int i, const Vec3& move) const {
    return has_lever ? weights[i] * move + dot(normal, move) * tilt_of(i) : weights[i] * move;
  }
  /// The transpose: a vertex's share of a gradient by the offset.
  Vector shared(int i, const Vector& gradient) const {
    return has_lever ? weights[i] * gradient + dot(tilt_of(i), gradient) * normal : weights[i] * gradient;
  }
  /// `carried`, as a matrix.
  Mat3 carrier(int i) const { return {carried(i, {1, 0, 0}), carried(i, {0, 1, 0}), carried(i, {0, 0, 1})}; }

  /// What a move of all vertices adds to the offset.
  Vec3 change_by(const Field& move) const {
    if (rows != nullptr) return rows->change_by(move);
    Vec3 sum;
    for (int i = 0; i < count; ++i) sum += carried(i, move[vertices[i]]);
    return sum;
  }
  /// Calls `use(vertex, share)` with each one's share of a gradient by the offset.
  void for_shares(const Vec3& gradient, const auto& use) const {
    for (int i = 0; i < count; ++i) use(vertices[i], shared(i, gradient));
    if (rows == nullptr) return;
    for (const auto& [vertex, slopes] : rows->ends) use(vertex, transposed(slopes) * gradient);
  }

  Vec3 offset_at(const Field& position) const { return change_by(position) - origin; }
  double gap_at(const Vec3& offset) const { return gap + dot(normal, offset); }
  Vector slip_at(const Vector& offset) const {
    if (kind >= Kind::bond) return slip + offset;
    const Vector along = dot(normal, offset) * normal;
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
  Response friction_response(const Vec3& at_slip) const {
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

  /// A bond's slip without its closing.
  Vector opening_of(const Vector& at_slip) const {
    return at_slip - std::min(dot(normal, at_slip), S(0)) * normal;
  }

  /// The gradient by the offset where that is zero, without the barrier's. The responses below are closed
  /// forms around it, with an energy and a Hessian.
  Vector pull() const {
    if (kind != Kind::bond) return friction.secant(norm(slip)) * slip;
    const Vector opening = opening_of(slip);
    return cohesion.secant(norm(opening)) * opening + cohesion.stiffness() * (slip - opening);
  }

  /// Closing meets the spring that the step began with, and adds no damage. The Hessian leaves out the
  /// negative stiffness of softening.
  Response bonding(const Vec3& at_slip, bool with_hessian) const;
  Response stretching(const Vec3& at_slip) const;

  template <bool WithHessian = true>
  Response respond(const Vec3& offset) const {
    if (kind >= Kind::bond)
      return kind == Kind::bond ? bonding(slip_at(offset), WithHessian) : stretching(slip_at(offset));
    Response response = friction_response<WithHessian>(slip_at(offset));
    const Curve curve = pressing(gap_at(offset));
    response.energy += curve.value;
    response.gradient += curve.slope * normal;
    if (WithHessian && curve.curvature > 0) response.hessian += outer(curve.curvature * normal, normal);
    return response;
  }

  /// Parts of that, without the cost of the energy.
  Vec3 gradient_at(const Vec3& offset) const;
  Response linearised_at(const Vec3& offset) const;
  /// Whether it has no force at this offset, nor any stiffness.
  bool is_open_at(const Vec3& offset) const {
    return kind == Kind::contact && friction.limit == 0 && gap_at(offset) >= barrier.range;
  }
  /// Whether its gap is within so many ranges there, or it acts in any case.
  bool is_near_at(const Vec3& offset, double ranges) const {
    return kind != Kind::contact || friction.limit != 0 || gap_at(offset) <= ranges * barrier.range;
  }

  /// Where to linearise next, when the linearisation at `from` has led to the offset `to`. Newton's method
  /// overshoots a barrier and jumps across sticking; it is the force that it predicts which can be trusted.
  Vec3 next_linearisation(const Vec3& from, const Vec3& to) const;
};

using Constraint = BasicConstraint<double>;

template <>
Response Constraint::bonding(const Vec3& at_slip, bool with_hessian) const;
template <>
Response Constraint::stretching(const Vec3& at_slip) const;
template <>
Vec3 Constraint::gradient_at(const Vec3& offset) const;
template <>
Response Constraint::linearised_at(const Vec3& offset) const;
template <>
Vec3 Constraint::next_linearisation(const Vec3& from, const Vec3& to) const;

}  // namespace lissom
