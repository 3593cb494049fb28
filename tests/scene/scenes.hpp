// Small scenes and files for the loader's tests.
#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "lissom/geometry/box.hpp"
#include "lissom/geometry/surface.hpp"
#include "lissom/io/scene/load_scene.hpp"
#include "support/scratch.hpp"

namespace lissom::testing {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Texts = std::vector<std::string>;

/// A beam of 4 x 1 x 1 cells, clamped at x = 0. Tests count on its line numbers.
inline const std::string beam = R"(bodies:
  - name: beam
    mesh: {box: {size: [0.4, 0.1, 0.1], cells: [4, 1, 1]}}
    material:
      young: 1.0e6
      poisson: 0.25
      density: 1000
selectors:
  clamp: {box: {min: [0, 0, 0], max: [0, 1, 1]}}
dirichlet:
  - selector: clamp
contact: {enabled: false}
solver:
  dt: 0.01
simulation: {steps: 10}
)";

/// The same beam in diff-vbd's form.
inline const std::string diff_vbd_beam = R"(mesh: {box: {size: [0.4, 0.1, 0.1], cells: [4, 1, 1]}}
material: {mu: 4.0e5, lam: 4.0e5, density: 1000}
simulation: {steps: 10}
solver:
  dt: 0.01
  num_iterations: 3
)";

/// Two tets on the face (2, 3, 4). Groups: each tet, the faces y = 0 and z = 0, the face between.
inline const std::string two_tets = R"($MeshFormat
2.2 0 8
$EndMeshFormat
$PhysicalNames
4
3 1 "near"
3 2 "far"
2 3 "floor"
2 4 "seam"
$EndPhysicalNames
$Nodes
5
1 0 0 0
2 1 0 0
3 0 1 0
4 0 0 1
5 1 1 1
$EndNodes
$Elements
5
1 2 2 3 3 1 2 3
2 2 2 3 3 1 2 4
3 2 2 4 4 2 3 4
4 4 2 1 1 1 2 3 4
5 4 2 2 2 2 3 4 5
$EndElements
)";

inline std::string replaced(std::string text, const std::string& old, const std::string& with) {
  return text.replace(text.find(old), old.size(), with);
}

/// A binary STL, and so in float32.
inline std::string stl_of(const Field& points, const std::vector<Triangle>& triangles) {
  std::string bytes(80, ' ');
  const auto put = [&](auto value) { bytes.append(reinterpret_cast<const char*>(&value), sizeof value); };
  put(std::uint32_t(triangles.size()));
  for (const Triangle& triangle : triangles) {
    for (const Vec3& point : {Vec3{}, points[triangle[0]], points[triangle[1]], points[triangle[2]]}) {
      for (int axis = 0; axis < 3; ++axis) put(float(point[axis]));
    }
    put(std::uint16_t{0});
  }
  return bytes;
}

inline std::string box_stl(const Vec3& low, const Vec3& high, std::size_t faces = 12) {
  Mesh box = make_box({1, 1, 1}, {1, 1, 1});
  for (Vec3& corner : box.vertices) corner = times(corner, high) + times(Vec3{1, 1, 1} - corner, low);
  std::vector<Triangle> triangles = boundary_faces(box.tets, 8);
  triangles.resize(faces);
  return stl_of(box.vertices, triangles);
}

class SceneTest : public ::testing::Test {
 protected:
  Scene load(const std::string& text, const Texts& overrides = {}) const {
    return load_scene(scratch.write("scene.yaml", text), overrides);
  }

  /// The message of the error that loading gives.
  std::string refusal(const std::string& text, const Texts& overrides = {}) const {
    try {
      load(text, overrides);
    } catch (const InputError& error) {
      return error.what();
    }
    return "it was accepted";
  }

  Scratch scratch;
};

}  // namespace lissom::testing
