#include <numeric>

#include "scenes.hpp"

namespace lissom::testing {
namespace {

using ::testing::Not;

const std::string strip = R"(bodies:
  - name: strip
    kind: film
    mesh: {sheet: {size: [0.04, 0.08], cells: [2, 4]}}
    material: {young: 8.0e8, poisson: 0.45, density: 950, thickness: 15.0e-6}
contact: {enabled: false}
solver: {dt: 0.01}
simulation: {steps: 10}
)";

/// A tet's surface, wound inward.
const std::string inward_pouch = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\nf 1 4 2\nf 1 3 4\nf 2 4 3\n";

class Films : public SceneTest {
 protected:
  Scene changed(const Texts& changes) const { return load(strip, in_strip(changes)); }
  std::string refused(const Texts& changes) const { return refusal(strip, in_strip(changes)); }
  FilmMaterial film(const Texts& changes) const { return changed(changes).model.bodies[0].film; }

  Scene from_obj(const std::string& text) const {
    scratch.write("film.obj", text);
    return changed({"mesh=film.obj"});
  }

  static Texts in_strip(Texts changes) {
    for (std::string& change : changes) change.insert(0, "bodies.strip.");
    return changes;
  }

  static Vec3 total_area(const Model& model) {
    Vec3 sum;
    for (const Triangle& face : model.faces) sum += area_vector(model.rest, face);
    return sum;
  }
};

TEST_F(Films, HaveTheMassOfTheirAreaAndKeepTheirThicknessUnderScale) {
  const Scene scene = changed({"scale=2"});
  const Model& model = scene.model;
  EXPECT_EQ(model.bodies[0].kind, Body::Kind::film);
  EXPECT_EQ(model.faces.size(), 16);
  EXPECT_NEAR(total_area(model).z, 0.08 * 0.16, 1e-15);
  EXPECT_NEAR(std::accumulate(model.mass.begin(), model.mass.end(), 0.0), 950 * 15e-6 * 0.08 * 0.16, 1e-16);
  EXPECT_THAT(scene.notes, IsEmpty());
  EXPECT_THAT(scene.warnings, IsEmpty());
}

TEST_F(Films, ReadTheirMaterial) {
  EXPECT_EQ(film({}).wrinkling, Wrinkling::automatic);
  EXPECT_FALSE(film({}).bending || film({}).yield_stress || film({}).limiter);
  const FilmMaterial given = film({"material.poisson=0.7", "material.damping=3", "material.bending=0",
                                   "material.wrinkling=never", "material.yield_stress=4e7"});
  EXPECT_EQ(given.poisson, 0.7);
  EXPECT_EQ(given.damping, 3);
  EXPECT_EQ(given.rigidity(), 0);
  EXPECT_EQ(given.wrinkling, Wrinkling::never);
  EXPECT_EQ(given.yield_stress, 4e7);
  EXPECT_EQ(film({"material.wrinkling=always"}).wrinkling, Wrinkling::always);

  const FilmMaterial lame = film({"material={mu: 4e8, lam: 4e8, density: 950, thickness: 1e-5}"});
  EXPECT_DOUBLE_EQ(lame.young, 1e9);
  EXPECT_DOUBLE_EQ(lame.poisson, 0.25);
}

TEST_F(Films, SayWhichDefaultCapTheirLimiterTakes) {
  const Scene plain = changed({"limiter=stress"});
  EXPECT_EQ(plain.model.bodies[0].film.limiter.value_or(Limiter{}).cap, 0.037);
  EXPECT_THAT(plain.notes, ElementsAre(AllOf(HasSubstr("limiter.cap is 0.037"), HasSubstr("polyethylene"))));
  EXPECT_THAT(changed({"limiter=stress", "material.yield_stress=4e7"}).notes,
              ElementsAre(AllOf(HasSubstr("is 0.05"), HasSubstr("yield_stress over young"))));

  const Limiter given =
      film({"limiter=projection", "limiter.cap=0.1", "limiter.compress_cap=0.2", "limiter.softness=0.01"})
          .limiter.value_or(Limiter{});
  EXPECT_EQ(given.kind, Limiter::Kind::projection);
  EXPECT_EQ(given.cap, 0.1);
  EXPECT_EQ(given.compress_cap, 0.2);
  EXPECT_EQ(given.softness, 0.01);
}

TEST_F(Films, SayOnceThatAProjectionReachesNoBody) {
  const Scene scene =
      load(strip, {"bodies.strip.limiter={kind: projection, cap: 0.1}",
                   "bodies.1={kind: film, mesh: {sheet: {size: [0.1, 0.1], cells: [1, 1]}}}",
                   "bodies.1.material={young: 1e9, poisson: 0, density: 950, thickness: 1e-5}",
                   "bodies.1.limiter={kind: projection, cap: 0.2}"});
  EXPECT_THAT(scene.notes, ElementsAre(HasSubstr("reaches no body")));
}

TEST_F(Films, RefuseWhatCannotBeOne) {
  const std::pair<const char*, const char*> cases[] = {
      {"material.thickness=null", "'thickness' is missing"},
      {"material.thickness=0", "'0' is out of range"},
      {"material.thickness=1e-200", "thickness = 1e-200"},
      {"material.poisson=1", "above -1 and below 1"},
      {"material.wrinkling=yes", "auto, always or never"},
      {"material.bending=-1", "'-1' is out of range"},
      {"material={mu: 1e8, lam: -1e8, density: 950, thickness: 1e-5}", "lam = -1e+08"},
      {"limiter=true", "stress or projection"},
      {"limiter.compress_cap=1", "'1' is out of range"},
      {"mesh.sheet.size=[1, 1, 1]", "length 2"},
      {"mesh.sheet.cells=[100000, 100000]", "20000000000 triangles"},
      {"translate=[1e17, 0, 0]", "area rounds to 0"},
      {"kind=solid", "give the body 'kind: film'"}};
  for (const auto& [change, words] : cases) EXPECT_THAT(refused({change}), HasSubstr(words));
}

TEST_F(Films, NoteTheKeysOfOtherKinds) {
  EXPECT_THAT(
      changed({"mass=1", "material.model=smith"}).notes,
      ElementsAre(AllOf(HasSubstr("strip.mass"), HasSubstr("material.model"), HasSubstr("on a film"))));
  EXPECT_THAT(load(beam, {"bodies.beam.material.thickness=1", "bodies.beam.limiter=projection"}).notes,
              ElementsAre(AllOf(HasSubstr("thickness"), HasSubstr("limiter"), HasSubstr("on a solid"))));
}

TEST_F(Films, DoubtTheirUnits) {
  const auto doubts = [&](const Texts& changes) {
    std::string text;
    for (const Warning& warning : load(strip, changes).warnings)
      text += warning.kind + ": " + warning.message;
    return text;
  };
  EXPECT_THAT(doubts({"bodies.0.material.thickness=15"}), AllOf(HasSubstr("units: "), HasSubstr("1.5e-05")));
  EXPECT_THAT(doubts({"bodies.0.material.thickness=0.015"}), HasSubstr("1.5e-05 for 0.015 mm"));
  EXPECT_THAT(doubts({"bodies.0.material.yield_stress=37"}), HasSubstr("yield_stress 37"));
  EXPECT_THAT(doubts({"bodies.0.scale=1000"}), HasSubstr("scale: 0.001"));
  Texts millimetres{"bodies.0.scale=1000", "body_force=[0, 0, -9810]", "bodies.0.material.young=800",
                    "bodies.0.material.density=9.5e-10"};
  EXPECT_THAT(doubts(millimetres), HasSubstr("multiply it by 1000"));
  millimetres.emplace_back("bodies.0.material.thickness=0.015");
  EXPECT_EQ(doubts(millimetres), "");
}

TEST_F(Films, TakeTheBoundaryOfABoxOrOfASolidWithItsGroups) {
  const Model pouch = changed({"mesh={box: {size: [1, 2, 3], cells: [2, 2, 2]}}"}).model;
  EXPECT_EQ(pouch.vertex_count(), 26);
  EXPECT_THAT(pouch.tets, IsEmpty());
  EXPECT_NEAR(enclosed_volume(pouch.rest, pouch.faces), 6, 1e-12);

  scratch.write("two.msh", two_tets);
  const Model skin = load(strip, {"bodies.0.mesh=two.msh", "selectors.floor={group: floor}",
                                  "loads=[{selector: floor, pressure: 1}]"})
                         .model;
  EXPECT_EQ(skin.faces.size(), 6);
  EXPECT_EQ(skin.batches.at(0).element_count(), 2);
}

TEST_F(Films, WindEachClosedPartOutwardEvenWithAStrapOnIt) {
  const Scene scene = from_obj(inward_pouch + "v 0.5 -1 -1\nf 1 2 5\n");
  const Model& model = scene.model;
  EXPECT_EQ(count_edges(model.faces).non_manifold, 1);
  EXPECT_NEAR(enclosed_volume(model.rest, std::span(model.faces).first(4)), 1.0 / 6, 1e-12);
  EXPECT_EQ(model.faces[4], (Triangle{0, 1, 4}));
  EXPECT_THAT(scene.notes, ElementsAre(HasSubstr("turned round 4 triangles")));
}

TEST_F(Films, LoseStrayVerticesAndRepeatedFaces) {
  const Scene scene = from_obj("v 0 0 0\nv 1 0 0\nv 1 1 0\nv 9 9 9\nv 0 1 0\nf 1 2 3\nf 1 3 5\nf 3 2 1\n");
  EXPECT_EQ(scene.model.vertex_count(), 4);
  EXPECT_EQ(total_area(scene.model).z, 1);
  EXPECT_THAT(scene.notes, ElementsAre(HasSubstr("1 repeated face"), HasSubstr("1 stray vertex")));
}

TEST_F(Films, LoseFacesWithoutAreaAndKeepNoSlit) {
  const std::string square = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n";
  // A fifth vertex on the diagonal, and then one on a corner.
  for (const char* rest :
       {"v 0.3 0.3000001 0\nf 1 2 3\nf 1 3 5\nf 1 5 4\nf 5 3 4\n", "v 1 1 0\nf 1 2 3\nf 1 3 5\nf 1 5 4\n"}) {
    const Scene scene = from_obj(square + rest);
    const Model& model = scene.model;
    EXPECT_NEAR(total_area(model).z, 1, 1e-12);
    EXPECT_EQ(count_edges(model.faces).open, 4);
    for (const Triangle& face : model.faces) EXPECT_GT(area_vector(model.rest, face).z, 0.1);
    EXPECT_THAT(scene.notes, ElementsAre(AllOf(HasSubstr("removed 1 zero-area face"), HasSubstr("element 2"),
                                               Not(HasSubstr("kept")))));
  }
  scratch.write("line.obj", "v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n");
  EXPECT_THAT(refused({"mesh=line.obj"}),
              AllOf(HasSubstr("line.obj"), HasSubstr("cannot be mended: element 1")));
}

}  // namespace
}  // namespace lissom::testing
