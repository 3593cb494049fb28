// The constraints of glue and seams, over any kind of step.
#pragma once

#include "lissom/math/decompose.hpp"
#include "lissom/terms/tie_term.hpp"

namespace lissom {

template <class S>
struct BondPointConstants {
  S peak, end;
  Vector3<S> offset, normal;
  std::array<S, Constraint::most_vertices> weights;
};

template <class S>
struct SeamHingeConstants {
  S stiffness;
  std::array<S, 4> weights;
};

/// The turn of a triangle since the run began.
template <class Step>
auto turn_of(Step& step, const Triangle& frame) {
  const auto& [a, b, c] = frame;
  return frame_from(step.position(b) - step.position(a), step.position(c) - step.position(a)) *
         transposed(frame_from(step.first_position(b) - step.first_position(a),
                               step.first_position(c) - step.first_position(a)));
}

/// That of the model's bond point `index`, which has no vertices once it is broken. `motion` is that of the
/// substrate since the run began, if that is a collider.
template <class Step, class S = typename Step::Scalar>
BasicConstraint<S> point_constraint(Step& step, const BondPoint& point, std::size_t index, const S& damage,
                                    const std::optional<BasicPose<S>>& motion) {
  const BondPointConstants<S> own = step.template row<BondPointConstants>(index);
  BasicConstraint<S> constraint{.kind = ConstraintKind::bond, .cohesion = {own.peak, own.end, damage}};
  if (value_of(damage) == 1) return constraint;
  const BasicPose<S> pose = motion ? *motion : BasicPose<S>{turn_of(step, point.frame)};
  constraint.count = point.count;
  constraint.vertices = point.vertices;
  constraint.weights = own.weights;
  constraint.normal = pose.turn * own.normal;
  constraint.slip = -pose(own.offset);
  for (int i = 0; i < constraint.count; ++i)
    constraint.slip += constraint.weights[i] * step.position(constraint.vertices[i]);
  constraint.has_lever = point.is_above_film();
  if (!constraint.has_lever) return constraint;
  // The height times the slopes of the corners' shape functions. They stay bounded if the triangle is
  // crushed.
  const Vector3<S> first = step.position(point.frame[1]) - step.position(point.frame[0]),
                   second = step.position(point.frame[2]) - step.position(point.frame[0]),
                   area = cross(first, second);
  const S least = 1e-4 * std::max(squared_norm(first), squared_norm(second));
  const S scale = dot(own.offset, own.normal) / std::max(squared_norm(area), least * least);
  constraint.tilts = {scale * cross(second, area), scale * cross(area, first)};
  return constraint;
}

/// That of the model's seam hinge `index`: a spring on the change of slope since the run began.
template <class Step, class S = typename Step::Scalar>
BasicConstraint<S> hinge_constraint(Step& step, const SeamHinge& hinge, std::size_t index) {
  const SeamHingeConstants<S> own = step.template row<SeamHingeConstants>(index);
  BasicConstraint<S> constraint{.count = 4, .kind = ConstraintKind::bond};
  Vector3<S> at_first;
  for (int i = 0; i < 4; ++i) {
    constraint.vertices[i] = hinge.vertices[i];
    constraint.weights[i] = own.weights[i];
    constraint.slip += own.weights[i] * step.position(hinge.vertices[i]);
    at_first += own.weights[i] * step.first_position(hinge.vertices[i]);
  }
  constraint.slip -= turn_of(step, {hinge.vertices[0], hinge.vertices[1], hinge.vertices[2]}) * at_first;
  constraint.cohesion.end = 1e4;  // no change of slope comes near the onset
  constraint.cohesion.peak = own.stiffness * constraint.cohesion.reached();
  return constraint;
}

}  // namespace lissom
