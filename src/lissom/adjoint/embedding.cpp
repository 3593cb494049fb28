#include "lissom/adjoint/embedding.hpp"

#include <fmt/format.h>

namespace lissom {
namespace {

// A, with which a control point lies at the centre + A x its signs. The spread over the mass is A A^T.
Mat3 arms_of(const Rigid& rigid) {
  return {rigid.radii.x * rigid.axes.x, rigid.radii.y * rigid.axes.y, rigid.radii.z * rigid.axes.z};
}

bool is_control(const Rigid& rigid, Index vertex) {
  return rigid.first_control <= vertex && vertex < rigid.center();
}

}  // namespace

void add_through_embedding(const Rigid& rigid, const Field& position, const Field& adjoint,
                           const Field& forces, const Field& by_position, Field& by_rest) {
  const Mat3 of_position = transposed(rigid.deformation(position)),
             of_adjoint = transposed(rigid.deformation(adjoint));
  // They sum to zero but for what the solves have left, which must not count for a shift of the whole.
  const auto add = [&](Index vertex) {
    const Vec3 own = of_position * by_position[vertex] + of_adjoint * forces[vertex];
    by_rest[vertex] += own;
    by_rest[rigid.center()] -= own;
  };
  std::ranges::for_each(rigid.embedded, add);
  for (Index corner = rigid.first_control; corner < rigid.center(); ++corner) add(corner);
}

void add_through_start(const Model& model, const Rigid& rigid, const Field& values, const Field& by_values,
                       Field& by_rest) {
  const Mat3 back = transposed(rigid.deformation(values));
  for (const Index vertex : rigid.embedded) {
    const Vec3 own = back * by_values[vertex];
    const std::array weights = rigid.weights_at(model.rest[vertex] - model.rest[rigid.center()]);
    by_rest[vertex] += own;
    for (int corner = 0; corner < 4; ++corner) by_rest[rigid.first_control + corner] -= weights[corner] * own;
  }
}

Model with_nearest_controls(const Model& base, Model other) {
  for (std::size_t i = 0; i < base.rigids.size(); ++i) {
    const Rigid& recorded = base.rigids[i];
    Rigid& rigid = other.rigids[i];
    const Index center = recorded.center();
    const Mat3 arms = arms_of(recorded),
               change = 0.5 * (rigid.spread - recorded.spread) * transposed(inverse(arms));
    const auto is_tied = [&](const Batch& batch) {
      return std::ranges::any_of(batch.vertices, [&](Index vertex) { return is_control(recorded, vertex); });
    };
    LossChange::require(
        squared_norm(change) < 1e-20 * squared_norm(arms) || std::ranges::none_of(base.batches, is_tied),
        fmt::format("changes the inertia or the attitude of '{}', a body with a bond or a joint",
                    rigid.name));
    const auto place = [&](const Field& first, Field& places) {
      for (int corner = 0; corner < 4 && !places.empty(); ++corner) {
        const Index vertex = recorded.first_control + corner;
        places[vertex] = first[vertex] + (places[center] - first[center]) + change * control_signs[corner];
      }
    };
    place(base.rest, other.rest);
    place(base.start_or_rest(), other.start);
    rigid.axes = recorded.axes;
    rigid.radii = recorded.radii;
  }
  return other;
}

MassMoments by_mass_moments(const Cotangents& found, const Rigid& rigid) {
  const Constants& by = found.constants;
  MassMoments result{.center = by.rest[rigid.center()] + by.start[rigid.center()]};
  Mat3 by_arms;
  for (int corner = 0; corner < 4; ++corner) {
    const Index vertex = rigid.first_control + corner;
    const Vec3 by_place = by.rest[vertex] + by.start[vertex] + found.initial_position[vertex];
    result.mass += by.mass[vertex] / 4;
    result.center += by_place;
    by_arms += outer(by_place + cross(found.initial_velocity[vertex], found.model.bodies[rigid.body].spin),
                     control_signs[corner]);
  }
  const Mat3 arms = arms_of(rigid), half = by_arms * inverse(arms);
  const double mass = 4 * found.model.mass[rigid.first_control];
  result.spread = 0.25 / mass * (half + transposed(half));
  result.mass -= trace(result.spread * arms * transposed(arms));
  return result;
}

}  // namespace lissom
