#include "lissom/energy/constraint.hpp"

namespace lissom {
namespace {

// The gap at which the barrier pushes with this force, to a few per cent of its distance from either end.
double gap_for_force(const Constraint& constraint, double force) {
  const Curve end = constraint.pressing(constraint.least_gap);
  if (force >= -end.slope)
    return constraint.least_gap - (constraint.barrier.is_steep ? (force + end.slope) / end.curvature : 0);
  if (constraint.barrier.is_steep) return constraint.barrier.gap_at(force);
  const double range = constraint.barrier.range;
  double low = constraint.least_gap / range, high = 1e5;  // as odds, gap / (range - gap)
  for (int halving = 0; halving < 9; ++halving) {
    const double odds = std::sqrt(low * high);
    (-constraint.barrier.at(range * odds / (1 + odds)).slope > force ? low : high) = odds;
  }
  return range * low / (1 + low);
}

double next_gap(const Constraint& constraint, double from, double to) {
  const double range = constraint.barrier.range;
  if (from >= range) return std::max(to, 0.5 * range);
  if (constraint.barrier.power > 0 || std::abs(to - from) < 0.2 * std::min(from, range - from)) return to;
  const Curve curve = constraint.pressing(from);
  const double force = -curve.slope - curve.curvature * (to - from);
  if (force > 0) return gap_for_force(constraint, force);
  // A pull means that the contact lets go, or at least that it was taken for far too stiff.
  return to >= range ? to : range * 0.5 + to * 0.5;
}

Vec3 next_slip(const Constraint& constraint, const Vec3& from, const Vec3& to) {
  const Friction<>& friction = constraint.friction;
  if (friction.limit == 0) return to;
  if (norm(from) >= friction.stick_distance) return dot(from, to) > 0 ? to : Vec3();
  const Response response = constraint.friction_response<true>(from);
  const Vec3 force = response.gradient + response.hessian * (to - from);
  const double size = norm(force);
  if (size == 0) return {};
  return (size < friction.limit ? friction.slip_at(size) : std::max(norm(to), friction.stick_distance)) /
         size * force;
}

// The law beyond the opening that it has reached. Its curvature is negative; in place of that stands a little
// of the secant, so that a vertex is not left without any stiffness.
Curve softening(const Cohesion<>& law, double opening) {
  const double secant = law.secant(opening);
  return {law.energy(opening), secant * opening, 0.01 * secant};
}

// The law's convex stand-in there, whose force doubles over the breaking opening. It draws any guess back,
// but does not crush a fold as the stiff spring would.
Curve hardening(const Cohesion<>& law, double opening) {
  const double force = law.stiffness() * law.reached(), slope = force / law.end;
  const double beyond = opening - law.reached();
  return {force * (law.reached() / 2 + beyond) + slope * beyond * beyond / 2, force + slope * beyond, slope};
}

}  // namespace

template <>
Response Constraint::bonding(const Vec3& at_slip, bool with_hessian) const {
  const Vec3 opening = opening_of(at_slip), closing = at_slip - opening;
  const double length = norm(opening), spring = cohesion.stiffness();
  const bool is_beyond = length > cohesion.reached();
  const Curve curve = !is_beyond ? Curve{spring * length * length / 2}
                      : softens  ? softening(cohesion, length)
                                 : hardening(cohesion, length);
  const double secant = is_beyond ? curve.slope / length : spring;
  Response response{curve.value + spring * squared_norm(closing) / 2, secant * opening + spring * closing};
  if (!with_hessian) return response;
  response.hessian = Mat3::diagonal(secant);
  if (closing != Vec3()) response.hessian += outer((spring - secant) * normal, normal);
  if (is_beyond) response.hessian += outer((curve.curvature - secant) / (length * length) * opening, opening);
  return response;
}

template <>
Response Constraint::stretching(const Vec3& at_slip) const {
  Response response;
  for (int row = 0; row < 3; ++row) {
    const ClampedSpring<>& law = rows->laws[row];
    response.energy += law.energy(at_slip[row]);
    response.gradient[row] = law.tension(at_slip[row]);
    response.hessian(row, row) = law.tangent(at_slip[row]);
  }
  return response;
}

// Once all is inlined, the compiler drops what only the energy needs.
template <>
[[gnu::flatten]] Vec3 Constraint::gradient_at(const Vec3& offset) const {
  return respond<false>(offset).gradient;
}

template <>
[[gnu::flatten]] Response Constraint::linearised_at(const Vec3& offset) const {
  const Response response = respond(offset);
  return {0, response.gradient, response.hessian};
}

template <>
Vec3 Constraint::next_linearisation(const Vec3& from, const Vec3& to) const {
  if (kind == Kind::rows) {
    // Without any stiffness, a row would jump across its spring from one bound to the other.
    Vec3 next = to;
    for (int row = 0; row < 3; ++row) {
      const ClampedSpring<>& law = rows->laws[row];
      const double before = slip[row] + from[row], after = slip[row] + to[row];
      if (law.is_clamped(before) && law.is_clamped(after) && law.tension(before) != law.tension(after))
        next[row] = -slip[row];
    }
    return next;
  }
  if (kind == Kind::bond) {
    // With so little stiffness, a bond that was overloaded and is now relieved would jump across its spring.
    const Vec3 before = opening_of(slip_at(from));
    return norm(before) > cohesion.reached() && dot(before, slip_at(to)) < 0 ? -slip : to;
  }
  const Vec3 slide = next_slip(*this, slip_at(from), slip_at(to)) - slip;
  return kind == Kind::contact ? (next_gap(*this, gap_at(from), gap_at(to)) - gap) * normal + slide : slide;
}

}  // namespace lissom
