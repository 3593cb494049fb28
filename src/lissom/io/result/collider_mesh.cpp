#include "lissom/io/result/collider_mesh.hpp"

#include <algorithm>
#include <numbers>

namespace lissom {
namespace {

/// A right-handed basis whose z is the unit vector. It keeps to the world's axes where it can.
Mat3 basis_around(const Vec3& axis) {
  const Vec3 side = normalized(cross(std::abs(axis.y) < 0.9 ? Vec3{0, 1, 0} : Vec3{1, 0, 0}, axis));
  return {side, cross(axis, side), axis};
}

Mesh square(const Collider& plane, const Bounds& view) {
  const Pose start = plane.pose_at(0);
  const Vec3 middle = transposed(start.rotation) * (0.5 * (view.min + view.max) - start.shift);
  const Vec3 center = middle - (dot(plane.normal, middle) - plane.offset) * plane.normal;
  const Mat3 axes = norm(view.size()) * basis_around(plane.normal);
  return {.vertices = {center - axes.x - axes.y, center + axes.x - axes.y, center + axes.x + axes.y,
                       center - axes.x + axes.y},
          .triangles = {{0, 1, 2}, {0, 2, 3}}};
}

/// Two half spheres, with a tube between them unless their centres coincide. `quarter` edges span 90°.
Mesh capsule(const Vec3& from, const Vec3& to, double radius, Index quarter) {
  const Index around = 4 * quarter;
  const double step = 2 * std::numbers::pi / around;
  const Mat3 axes = radius * basis_around(from == to ? Vec3{0, 0, 1} : normalized(to - from));
  Mesh mesh{.vertices = {from - axes.z}};
  const auto add_ring = [&](const Vec3& center, double latitude) {
    for (Index i = 0; i < around; ++i) {
      const double across = std::cos(latitude);
      mesh.vertices.push_back(
          center + axes * Vec3{across * std::cos(i * step), across * std::sin(i * step), std::sin(latitude)});
    }
  };
  for (Index ring = 1 - quarter; ring <= 0; ++ring) add_ring(from, ring * step);
  for (Index ring = from == to ? 1 : 0; ring < quarter; ++ring) add_ring(to, ring * step);
  const auto top = Index(mesh.vertices.size());
  mesh.vertices.push_back(to + axes.z);

  for (Index point = 1; point < top; ++point) {
    const Index next = point % around == 0 ? point + 1 - around : point + 1;
    if (point <= around) mesh.triangles.push_back({0, next, point});
    mesh.triangles.push_back({point, next, std::min(next + around, top)});
    if (point + around < top) mesh.triangles.push_back({point, next + around, point + around});
  }
  return mesh;
}

}  // namespace

std::vector<Mesh> collider_meshes(std::span<const Collider> colliders, const Bounds& view) {
  using Shape = Collider::Shape;
  double radii = 0;
  for (const Collider& collider : colliders)
    radii += collider.shape == Shape::sphere || collider.shape == Shape::capsule ? collider.radius : 0;
  const auto mesh_of = [&](const Collider& collider) {
    if (collider.shape == Shape::mesh) return collider.mesh;
    if (collider.shape == Shape::plane) return square(collider, view);
    // A ball has 16 quarter² triangles. Shares by radius leave all equally far from their true surfaces.
    constexpr double triangles = 150'000, coarsest = 2, finest = 24;
    const double quarter = std::clamp(std::sqrt(collider.radius / radii * triangles / 16), coarsest, finest);
    return capsule(collider.center, collider.shape == Shape::capsule ? collider.end : collider.center,
                   collider.radius, Index(quarter));
  };
  std::vector<Mesh> meshes;
  std::ranges::transform(colliders, std::back_inserter(meshes), mesh_of);
  return meshes;
}

}  // namespace lissom
