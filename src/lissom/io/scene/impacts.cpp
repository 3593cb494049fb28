#include <fmt/format.h>

#include "lissom/io/scene/warnings.hpp"

namespace lissom::scene {
namespace {

/// In a rod of the body's slowest material.
double speed_of_sound(const Body& body, const Model& model) {
  double square = forever;
  for (Index tet = body.tets.begin; tet < body.tets.end; ++tet)
    square = std::min(square, model.material_of(tet).young() / model.material_of(tet).density);
  return std::sqrt(square);
}

std::optional<std::string> blunt_impact(const Body& body, const Collider& plane, const Scene& scene) {
  const Model& model = scene.model;
  const Field& start = model.start_or_rest();
  double gap = forever, top = -forever;
  for (Index vertex = body.vertices.begin; vertex < body.vertices.end; ++vertex) {
    const double height = dot(plane.normal, start[vertex]) - plane.offset;
    gap = std::min(gap, height);
    top = std::max(top, height);
  }
  const double depth = top - gap, dt = scene.solver.dt;
  const double approach = -dot(plane.normal, body.velocity), fall = -dot(plane.normal, model.gravity);
  const double square = approach * approach + 2 * fall * gap;
  // Slower than after a fall of half its depth, a body is set down rather than dropped.
  if (square <= std::abs(fall) * depth || (approach <= 0 && fall <= 0)) return std::nullopt;
  const double speed = std::sqrt(square);
  const double time = approach > 0 ? 2 * gap / (speed + approach) : (speed - approach) / fall;
  const double crossing = depth / speed_of_sound(body, model);
  if (time > dt * double(scene.run.steps) || dt <= crossing) return std::nullopt;
  return fmt::format(
      "body '{}' is due to strike '{}' at a speed of {:.3g}. Sound crosses it in {:.2g}, but solver.dt is "
      "{:g}, so the blow's peak force and stress will be too low; if you need those, take integrator: auto, "
      "or start from a dt of "
      "{:.1g}",
      body.name, plane.name, speed, crossing, dt, crossing / 4);
}

}  // namespace

void note_blunt_impacts(Scene& scene) {
  if (scene.solver.is_static || scene.solver.integrator == Integration::automatic) return;
  const Model& model = scene.model;
  for (const Collider& collider : model.contact.colliders) {
    if (collider.shape != Collider::Shape::plane || collider.motion) continue;
    for (const Body& body : model.bodies) {
      if (body.kind != Body::Kind::solid || model.is_held(body)) continue;
      if (std::optional<std::string> note = blunt_impact(body, collider, scene)) {
        scene.notes.push_back(std::move(*note));
        return;
      }
    }
  }
}

}  // namespace lissom::scene
