// The keys of carriers and of the contact laws.
#include "scene/scenes.hpp"

namespace lissom::testing {
namespace {

using CarrierKeys = SceneTest;

const std::string fine_beam = replaced(beam, "[4, 1, 1]", "[16, 4, 4]");

TEST_F(CarrierKeys, MakeALatticeOfABoxWithItsOwnCount) {
  const Scene scene =
      load(beam, {"bodies.beam.mesh.box.cells=[2, 3, 4]", "bodies.beam.carrier=24",
                  "bodies.beam.rotate={axis: [1, 1, 0], degrees: 30}", "selectors.clamp={indices: [0]}"});
  EXPECT_TRUE(scene.model.carriers.at(0).is_lattice());
  EXPECT_EQ(scene.model.carriers[0].options.weight, 0);
  EXPECT_EQ(scene.model.fixtures[0].held().size(), 1);
}

TEST_F(CarrierKeys, CureTheDriftUnlessToldNotTo) {
  const auto weight = [&](const std::string& carrier) {
    return load(fine_beam, {"bodies.beam.carrier=" + carrier}).model.carriers.at(0).options.weight;
  };
  EXPECT_TRUE(load(fine_beam, {"bodies.beam.carrier=30"}).model.carriers.at(0).options.resets);
  EXPECT_FALSE(
      load(fine_beam, {"bodies.beam.carrier={cells: 30, weight: 0}"}).model.carriers.at(0).options.resets);
  EXPECT_EQ(weight("{cells: 30}"), 0);
  const CarrierOptions pressed =
      load(fine_beam, {"bodies.beam.carrier=30", "contact={law: voxel}"}).model.carriers.at(0).options;
  EXPECT_TRUE(pressed.weight == 0.2 && !pressed.resets);
  EXPECT_GT(weight("{cells: 30, reset: false}"), 0);
  EXPECT_GT(weight("{cells: 30, energy: hex_at_tets}"), 0);
  EXPECT_EQ(weight("{cells: 30, weight: 0}"), 0);
  EXPECT_EQ(weight("{cells: 30, reset: true}"), 0);
  EXPECT_EQ(weight("{cells: 30, reset: true, weight: 0.3}"), 0.3);
}

TEST_F(CarrierKeys, AreRefusedWhereTheyCannotWork) {
  const std::pair<Texts, const char*> cases[] = {
      {{"bodies.beam.carrier=5000"}, "body 'beam' has 425"},
      {{"bodies.beam.carrier={weight: 1}"}, "needs cells, or grid"},
      {{"bodies.beam.carrier={grid: [999, 999, 999]}"}, "the most is"},
      {{"bodies.beam.carrier={cells: 9, energy: voxels, reset: true}"}, "take energy: tets"},
      {{"bodies.beam.carrier={cells: 4, velocity: [[0, 0, 1]]}"}, "expected 20 rows"},
      {{"bodies.beam.carrier=4", "selectors.end={box: {min: [0.3, 0, 0], max: [1, 1, 1]}}", "rigid=[end]"},
       "cannot ride on a carrier"},
      {{"bodies.beam.carrier=4", "selectors.near={box: {min: [0.05, 0, 0], max: [0.05, 1, 1]}}",
        "dirichlet.1={selector: near, components: [t, 0, 0]}"},
       "different motions to one corner"},
      {{"contact={law: voxel}"}, "body 'beam' has none"}};
  for (const auto& [changes, words] : cases) EXPECT_THAT(refusal(fine_beam, changes), HasSubstr(words));
}

TEST_F(CarrierKeys, SayWhatIsIdleOrUnguarded) {
  const auto notes = [&](const Texts& changes) { return load(fine_beam, changes).notes; };
  EXPECT_THAT(notes({"bodies.beam.carrier=32", "contact={law: coupled}"}), IsEmpty());
  EXPECT_THAT(notes({"bodies.beam.carrier=32", "contact={law: voxel}"}),
              ElementsAre(HasSubstr("does not keep surfaces from crossing")));
  EXPECT_THAT(notes({"bodies.beam.carrier={cells: 32, reset: false, reconstruction: minimal}"}),
              ElementsAre(HasSubstr("without a reset")));
  EXPECT_THAT(notes({"contact={damping: 0.1, final_rounds: 1}"}),
              ElementsAre(HasSubstr("under law exact"), HasSubstr("under guard ccd")));
}

TEST_F(CarrierKeys, FitTheCornersToAStartThatWasMoved) {
  const Scene scene =
      load(fine_beam, {"bodies.beam.carrier=32", "dirichlet=[]", "contact={colliders: [{offset: 0.01}]}"});
  const Field& start = scene.model.start;
  for (std::size_t i = 0; i < start.size(); ++i)
    EXPECT_LT(norm(start[i] - scene.model.rest[i] - (start[0] - scene.model.rest[0])), 1e-12);
  EXPECT_GT(start[0].z, 0.01);
}

}  // namespace
}  // namespace lissom::testing
