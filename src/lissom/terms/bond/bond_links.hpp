// The links of glue and seams, over any kind of step.
#pragma once

#include "lissom/math/decompose.hpp"
#include "lissom/terms/tie_term.hpp"

namespace lissom {

template <class S>
struct BondPointConstants {
  S peak, end;
  Vector3<S> offset, normal;
  std::array<S, Link::most_vertices> weights;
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
BasicLink<S> point_link(Step& step, const BondPoint& point, std::size_t index, const S& damage,
                        const std::optional<BasicPose<S>>& motion) {
  const BondPointConstants<S> own = step.template row<BondPointConstants>(index);
  BasicLink<S> link{.kind = LinkKind::bond, .cohesion = {own.peak, own.end, damage}};
  if (value_of(damage) == 1) return link;
  const BasicPose<S> pose = motion ? *motion : BasicPose<S>{turn_of(step, point.frame)};
  link.count = point.count;
  link.vertices = point.vertices;
  link.weights = own.weights;
  link.normal = pose.turn * own.normal;
  link.slip = -pose(own.offset);
  for (int i = 0; i < link.count; ++i) link.slip += link.weights[i] * step.position(link.vertices[i]);
  link.has_lever = point.is_above_film();
  if (!link.has_lever) return link;
  // The height times the slopes of the corners' shape functions. They stay bounded if the triangle is
  // crushed.
  const Vector3<S> first = step.position(point.frame[1]) - step.position(point.frame[0]),
                   second = step.position(point.frame[2]) - step.position(point.frame[0]),
                   area = cross(first, second);
  const S least = 1e-4 * std::max(squared_norm(first), squared_norm(second));
  const S scale = dot(own.offset, own.normal) / std::max(squared_norm(area), least * least);
  link.tilts = {scale * cross(second, area), scale * cross(area, first)};
  return link;
}

/// That of the model's seam hinge `index`: a spring on the change of slope since the run began.
template <class Step, class S = typename Step::Scalar>
BasicLink<S> hinge_link(Step& step, const SeamHinge& hinge, std::size_t index) {
  const SeamHingeConstants<S> own = step.template row<SeamHingeConstants>(index);
  BasicLink<S> link{.count = 4, .kind = LinkKind::bond};
  Vector3<S> at_first;
  for (int i = 0; i < 4; ++i) {
    link.vertices[i] = hinge.vertices[i];
    link.weights[i] = own.weights[i];
    link.slip += own.weights[i] * step.position(hinge.vertices[i]);
    at_first += own.weights[i] * step.first_position(hinge.vertices[i]);
  }
  link.slip -= turn_of(step, {hinge.vertices[0], hinge.vertices[1], hinge.vertices[2]}) * at_first;
  link.cohesion.end = 1e4;  // no change of slope comes near the onset
  link.cohesion.peak = own.stiffness * link.cohesion.reached();
  return link;
}

}  // namespace lissom
