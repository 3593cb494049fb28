// Scenes with everything in them, and random moves of them, for the detector and the filter.
#pragma once

#include <utility>

#include "contact/detection_scenes.hpp"
#include "lissom/geometry/sheet.hpp"
#include "support/random.hpp"

namespace lissom::testing {

inline constexpr double kept = 0.1;  ///< the fraction of a gap that a move must leave
inline constexpr Vec3 unit{1, 1, 1};

/// A strip that can fold, two blocks, and a collider of every kind.
inline Model crowd() {
  Mesh tray = box_at({-0.5, -0.5, -0.4}, {2, 1.5, 0.3}, {3, 2, 1});
  tray.triangles = boundary_faces(std::exchange(tray.tets, {}), Index(tray.vertices.size()));
  tray.triangles.resize(tray.triangles.size() - 3);
  return model_of(
      {box_at({-0.5, 0, 0}, {2, 0.3, 0.08}, {9, 2, 1}), box_at({0, 0, 0.12}, 0.3 * unit, {2, 2, 2}),
       box_at({0.35, 0, 0.12}, 0.2 * unit, {1, 1, 1})},
      {{.shape = Collider::Shape::plane, .normal = {0, 1, 0}, .offset = -0.1},
       {.shape = Collider::Shape::sphere, .center = {1, 0.1, 0.3}, .radius = 0.2},
       {.shape = Collider::Shape::hollow_sphere, .center = {0.5, 0, 0}, .radius = 1.15},
       {.shape = Collider::Shape::capsule, .center = {-0.5, 0.42, 0.1}, .end = {1, 0.42, 0.1}, .radius = 0.1},
       {.shape = Collider::Shape::mesh, .mesh = tray}});
}

/// The same with every collider in motion, and a thick film and a rigid body too.
inline Model busy_crowd() {
  Model model = crowd();
  for (Collider& collider : model.contact.colliders) collider.motion.emplace();
  Mesh film = make_sheet({0.8, 0.3}, {8, 4}), block = box_at({-0.4, 0, 0.12}, 0.2 * unit, {2, 1, 1});
  for (Vec3& vertex : film.vertices) vertex += Vec3{-0.2, 0, 0.47};
  model.add_film("film", film, {1, 0, 1, 0.06});
  block.triangles = boundary_faces(block.tets, 12);
  model.add_rigid_surface("block", block);
  model.add_rigid(4, point_moments(block.vertices, std::vector(12, 1.0), vertices_of(block.triangles, 12)));
  return model;
}

/// Each collider that may move turns and shifts by about `size`, or stays.
inline void stir_colliders(const ContactSurface& surface, double size, Random& random, Field& points) {
  for (Index object = 0; object < Index(surface.objects.size()); ++object) {
    if (surface.objects[object].pose_points < 0) continue;
    const Mat3 turn = random.turn(random.below(2) * size);
    const Pose pose{turn, random.below(2) * size / 2 * random.vector()};
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (surface.object_of[i] == object) points[i] = pose(points[i]);
    }
  }
}

/// Each object turns, shifts, strains, bends and jitters by about `size`, or stays.
inline Field stirred(const DetectionScene& scene, const Field& points, double size, Random& random) {
  Field next = points;
  for (Index object = 0; object < Index(scene.model.bodies.size()); ++object) {
    const auto some = [&] { return random.below(2) * size; };
    Mat3 map = random.turn(some());
    map += some() / 2 * Mat3{random.vector(), random.vector(), random.vector()};
    const Vec3 shift = some() * random.vector(), bend = some() * random.vector(),
               wave = 4.0 * random.vector();
    const double jitter = some() / 8;
    next = scene.moved(next, [&](const Vec3& point, Index own) {
      if (own != object) return point;
      return map * point + shift + std::sin(dot(wave, point)) * bend + jitter * random.vector();
    });
  }
  stir_colliders(scene.surface, size, random, next);
  return next;
}

}  // namespace lissom::testing
