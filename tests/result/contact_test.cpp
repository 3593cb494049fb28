// What the formats make of a step's contact loads.
#include <gmock/gmock.h>

#include <numbers>

#include "lissom/geometry/box.hpp"
#include "lissom/geometry/surface.hpp"
#include "lissom/io/result/collider_mesh.hpp"
#include "lissom/io/result/result_writer.hpp"
#include "lissom/io/viewer/npz_reader.hpp"
#include "lissom/sim/outputs.hpp"
#include "support/scratch.hpp"

namespace lissom::testing {
namespace {

using ::testing::ElementsAre;

/// Three frames of three bodies: nothing touches, then b and c and the floor, then only a and b.
void write_frames(const std::filesystem::path& output) {
  Scene scene;
  for (const char* name : {"a", "b", "c"}) {
    scene.model.add_solid(name, make_box({1, 1, 1}, {1, 1, 1}), std::array{Material::from_young(1, 0, 1)});
  }
  scene.model.contact = {.enabled = true, .colliders = {{.name = "floor"}}};
  std::array<StepReport, 3> reports;
  const OutputLayout layout(scene.model);
  reports[1].outputs.resize(layout.size());
  row_at<ContactLoad>(reports[1].outputs, layout.collider(0)) = {{{1, 0, -9}, {4, 5, 6}}, {1, 0, 0}};
  reports[1].body_contacts = {{1, 2, {{{0, 2, 7}, {3, 0, 0}}, {0, 2, 0}}}};
  reports[1].field<double>(contact_pressure.name, 24)[9] = 125;
  reports[2].body_contacts = {{0, 1, {{{0, 0, 8}, {}}, {}}}};
  const State state = initial_state(scene.model);
  ResultWriter writer(scene, output);
  for (const StepReport& report : reports) writer.add({state, report, true});
  writer.finish({});
}

TEST(ContactResult, HasTheLoadsOfCollidersAndOfPairsThatEverTouch) {
  const Scratch scratch;
  write_frames(scratch.folder() / "out.npz");
  const NpzReader file(scratch.folder() / "out.npz");
  const auto vectors = [&](const std::string& name) { return file.open(name, {3, 3}).numbers(); };
  EXPECT_THAT(file.names_under("force/"), ElementsAre("floor", "b/c", "a/b"));
  EXPECT_THAT(vectors("force/floor"), ElementsAre(0, 0, 0, 1, 0, -9, 0, 0, 0));
  EXPECT_THAT(vectors("torque/floor"), ElementsAre(0, 0, 0, 4, 5, 6, 0, 0, 0));
  EXPECT_THAT(vectors("normal_force/floor"), ElementsAre(0, 0, 0, 0, 0, -9, 0, 0, 0));
  EXPECT_THAT(vectors("friction_force/floor"), ElementsAre(0, 0, 0, 1, 0, 0, 0, 0, 0));
  EXPECT_THAT(vectors("force/b/c"), ElementsAre(0, 0, 0, 0, -2, -7, 0, 0, 0));
  EXPECT_THAT(vectors("torque/b/c"), ElementsAre(0, 0, 0, -3, 0, 0, 0, 0, 0));
  EXPECT_THAT(vectors("normal_force/b/c"), ElementsAre(0, 0, 0, 0, 0, -7, 0, 0, 0));
  EXPECT_THAT(vectors("force/a/b"), ElementsAre(0, 0, 0, 0, 0, 0, 0, 0, -8));
  std::vector<double> pressure(72);
  pressure[24 + 9] = 125;
  EXPECT_EQ(file.open("surface/contact_pressure", {3, 24}).numbers(), pressure);
}

TEST(ContactResult, KeepsATableRectangular) {
  const Scratch scratch;
  write_frames(scratch.folder() / "out.csv");
  std::ifstream file(scratch.folder() / "out.csv");
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  ASSERT_EQ(lines.size(), 4);
  std::vector<std::vector<std::string>> rows;
  for (const std::string& line : lines) {
    std::istringstream cells(line);
    rows.emplace_back();
    for (std::string cell; std::getline(cells, cell, ',');) rows.back().push_back(cell);
    ASSERT_EQ(rows.back().size(), rows[0].size());
  }
  const auto column = [&](const std::string& name) {
    const std::size_t place = std::ranges::find(rows[0], name) - rows[0].begin();
    return std::array{rows[1].at(place), rows[2].at(place), rows[3].at(place)};
  };
  EXPECT_THAT(column("force/a/b/z"), ElementsAre("0", "0", "-8"));
  EXPECT_THAT(column("normal_force/a/b/z"), ElementsAre("0", "0", "-8"));
  EXPECT_THAT(column("force/b/c/z"), ElementsAre("0", "-7", "0"));
}

TEST(ContactResult, DrawsRoundCollidersClosedAndToSize) {
  using Shape = Collider::Shape;
  for (const Shape shape : {Shape::sphere, Shape::capsule}) {
    const Collider collider{.shape = shape, .center = {1, 1, 1}, .end = {1, 4, 5}, .radius = 2};
    const Mesh mesh = collider_meshes({&collider, 1}, {})[0];
    const double volume = std::numbers::pi * (32.0 / 3 + (shape == Shape::capsule ? 4 * 5 : 0));
    EXPECT_EQ(count_edges(mesh.triangles).open, 0);
    EXPECT_NEAR(enclosed_volume(mesh.vertices, mesh.triangles) / volume, 1, 0.003);
  }
}

}  // namespace
}  // namespace lissom::testing
