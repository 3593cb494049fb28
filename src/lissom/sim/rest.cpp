#include "lissom/sim/rest.hpp"

#include "lissom/geometry/hulls.hpp"

namespace lissom {
namespace {

Field corners_of(const Bounds& box, const Pose& pose = {}) {
  Field corners;
  for (int k = 0; k < 8; ++k) {
    const Vec3 far{double(k & 1), double(k >> 1 & 1), double(k >> 2)};
    corners.push_back(pose(box.min + times(far, box.size())));
  }
  return corners;
}

bool disturbs(const Model& model, const Collider& collider, const Field& position, double from, double to) {
  const Pose first = collider.pose_at(from), last = collider.pose_at(to);
  if (squared_norm(last.rotation - first.rotation) == 0 && last.shift == first.shift) return false;
  if (collider.shape == Collider::Shape::plane || collider.shape == Collider::Shape::hollow_sphere ||
      std::ranges::any_of(model.batches, [](const Batch& batch) { return batch.collider.has_value(); }))
    return true;
  Bounds box = bounds_of(collider.mesh.vertices);
  if (collider.shape != Collider::Shape::mesh) box.include(collider.center);
  if (collider.shape == Collider::Shape::capsule) box.include(collider.end);
  const Bounds bodies = bounds_of(position);
  // No skin or range is as much as this.
  double margin = 0.1 * norm(bodies.size());
  for (const Body& body : model.bodies) margin = std::max(margin, body.film.thickness);
  const Field own = corners_of(bodies);
  return !are_apart({own, own}, {corners_of(box, first), corners_of(box, last)}, collider.radius + margin);
}

}  // namespace

std::vector<double> body_sizes(const Model& model) {
  std::vector<double> sizes;
  sizes.reserve(model.bodies.size());
  for (const Body& body : model.bodies) sizes.push_back(norm(bounds_of(model.rest_of(body)).size()));
  return sizes;
}

bool is_nearly_still(const Model& model, std::span<const double> sizes, const State& state,
                     const SolverOptions& options) {
  return std::ranges::all_of(model.bodies, [&](const Body& body) {
    const auto velocities = std::span(state.velocity).subspan(body.vertices.begin, body.vertices.size());
    const double speed = std::pow(options.tolerance, 2) * sizes[&body - model.bodies.data()] / options.dt;
    return std::ranges::all_of(velocities, [&](const Vec3& one) { return largest_magnitude(one) <= speed; });
  });
}

bool is_undisturbed(const Model& model, const State& state, const Loading& before, const Loading& after) {
  const auto is_same = [](const FixturePose& a, const FixturePose& b) {
    return a.holds == b.holds && a.travel == b.travel && a.degrees == b.degrees;
  };
  return before.gravity == after.gravity && std::ranges::equal(before.fixtures, after.fixtures, is_same) &&
         before.masses == after.masses && before.forces == after.forces &&
         before.formulas == after.formulas && before.acts == after.acts &&
         std::ranges::none_of(model.contact.colliders, [&](const Collider& collider) {
           return disturbs(model, collider, state.position, state.time, after.time);
         });
}

}  // namespace lissom
