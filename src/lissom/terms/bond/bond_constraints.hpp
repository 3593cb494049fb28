// The constraints of glue and seams, over any kind of step.
#pragma once

#include "lissom/math/decompose.hpp"
#include "lissom/terms/tie_term.hpp"

namespace lissom {

// A bond's elements are its points and then its hinges. Each has a row of constants and one of settings. A
// point's nodes are its vertices, of which the first fills what is left over, and then its frame.
inline constexpr int bond_nodes = Constraint::most_vertices + 3;

template <class S>
struct BondConstants {
  S peak, end;
  Vector3<S> offset, normal;
  std::array<S, Constraint::most_vertices> weights;
};

struct BondSettings {
  double count;                  ///< of its vertices
  double area;                   ///< a point's
  std::array<double, 2> points;  ///< a hinge's
};

inline const BondSettings& settings_of(const Batch& bond, std::size_t element) {
  return row_at<BondSettings>(bond.settings, element * sizeof(BondSettings) / sizeof(double));
}

/// The turn of a triangle since the run began.
template <class Step>
auto turn_of(Step& step, const Triangle& frame) {
  const auto& [a, b, c] = frame;
  return frame_from(step.position(b) - step.position(a), step.position(c) - step.position(a)) *
         transposed(frame_from(step.first_position(b) - step.first_position(a),
                               step.first_position(c) - step.first_position(a)));
}

/// That of a bond's point, which has no vertices once it is broken. `motion` is that of the substrate since
/// the run began, if that is a collider.
template <class Step, class S = typename Step::Scalar>
BasicConstraint<S> point_constraint(Step& step, const Batch& bond, std::size_t index, const S& damage,
                                    const std::optional<BasicPose<S>>& motion) {
  const BondConstants<S> own = step.template parameters<BondConstants>(bond, index);
  BasicConstraint<S> constraint{.kind = ConstraintKind::bond, .cohesion = {own.peak, own.end, damage}};
  if (value_of(damage) == 1) return constraint;
  const std::span<const Index> nodes = bond.element(index), last = nodes.last(3);
  const Triangle frame{last[0], last[1], last[2]};
  const BasicPose<S> pose = motion ? *motion : BasicPose<S>{turn_of(step, frame)};
  constraint.count = int(settings_of(bond, index).count);
  std::copy_n(nodes.begin(), constraint.count, constraint.vertices.begin());
  constraint.weights = own.weights;
  constraint.normal = pose.rotation * own.normal;
  constraint.slip = -pose(own.offset);
  for (int i = 0; i < constraint.count; ++i)
    constraint.slip += constraint.weights[i] * step.position(constraint.vertices[i]);
  // Above a film, the substrate's vertices are the frame's, and the offset lies along its normal.
  constraint.has_lever = constraint.count == 4;
  if (!constraint.has_lever) return constraint;
  // The height times the slopes of the corners' shape functions. They stay bounded if the triangle is
  // crushed.
  const Vector3<S> first = step.position(frame[1]) - step.position(frame[0]),
                   second = step.position(frame[2]) - step.position(frame[0]), area = cross(first, second);
  const S least = 1e-4 * std::max(squared_norm(first), squared_norm(second));
  const S scale = dot(own.offset, own.normal) / std::max(squared_norm(area), least * least);
  constraint.tilts = {scale * cross(second, area), scale * cross(area, first)};
  return constraint;
}

/// That of a seam's hinge: a spring on the change of slope since the run began.
template <class Step, class S = typename Step::Scalar>
BasicConstraint<S> hinge_constraint(Step& step, const Batch& bond, std::size_t index) {
  const BondConstants<S> own = step.template parameters<BondConstants>(bond, index);
  const std::span<const Index> nodes = bond.element(index);
  BasicConstraint<S> constraint{
      .count = 4, .weights = own.weights, .kind = ConstraintKind::bond, .cohesion = {own.peak, own.end}};
  Vector3<S> at_first;
  for (int i = 0; i < 4; ++i) {
    constraint.vertices[i] = nodes[i];
    constraint.slip += own.weights[i] * step.position(nodes[i]);
    at_first += own.weights[i] * step.first_position(nodes[i]);
  }
  constraint.slip -= turn_of(step, {nodes[0], nodes[1], nodes[2]}) * at_first;
  return constraint;
}

}  // namespace lissom
