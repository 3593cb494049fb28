// The contact block of both forms of a scene.
#include "lissom/contact/scales.hpp"
#include "scenes.hpp"

namespace lissom::testing {
namespace {

using Contact = SceneTest;
using Shape = Collider::Shape;

const std::string touching = replaced(beam, "contact: {enabled: false}", "contact: {enabled: true}");

std::string colliders(const std::string& list) { return "contact.colliders=[" + list + "]"; }

TEST_F(Contact, HasTheDefaultsOfEachForm) {
  const Scene ours = load(beam, {"contact=null"});
  const ContactOptions& options = ours.model.contact;
  EXPECT_THAT(ours.notes, IsEmpty());
  EXPECT_TRUE(options.enabled && options.self_collision);
  EXPECT_FALSE(options.range || options.stiffness || options.slip || options.penalty);

  EXPECT_FALSE(load(diff_vbd_beam).model.contact.enabled);
  const ContactOptions theirs = load(diff_vbd_beam + "contact: {kappa: null}\n").model.contact;
  EXPECT_TRUE(theirs.enabled);
  EXPECT_FALSE(theirs.self_collision || theirs.stiffness);
  EXPECT_EQ(theirs.range, 1e-3);
  EXPECT_EQ(theirs.slip, 1e-3 * 0.01);
}

TEST_F(Contact, ReadsItsKeys) {
  const std::string block =
      "contact={d_hat: 2e-4, kappa: 50, friction_mu: 0.3, eps_v: 0.5, use_barrier: false, ccd_slack: 0.7}";
  const Model model = load(beam, {block, "bodies.0.friction_mu=0.8"}).model;
  EXPECT_EQ(model.contact.range, 2e-4);
  EXPECT_EQ(model.contact.stiffness, 50);
  EXPECT_EQ(model.contact.friction, 0.3);
  EXPECT_EQ(model.contact.slip, 0.005);
  EXPECT_TRUE(model.contact.penalty);
  EXPECT_EQ(model.contact.gap_fraction, 0.7);
  EXPECT_EQ(model.bodies[0].friction, 0.8);
  // diff-vbd's is for each contact: the beam has 20 surface vertices on an area of 0.18.
  EXPECT_NEAR(load(diff_vbd_beam, {block}).model.contact.stiffness.value_or(0), 50 * 2e-4 / (0.18 / 20),
              1e-12);
}

TEST_F(Contact, RefusesARangeThatThePrecisionCannotResolve) {
  const std::string single = "solver.precision=float32";
  EXPECT_THAT(refusal(touching, {single, "contact.d_hat=4e-6"}),
              AllOf(HasSubstr("4e-06 is finer than float32"), HasSubstr("float64")));
  EXPECT_EQ(load(touching, {single, "contact.d_hat=6e-6"}).model.contact.range, 6e-6);
  EXPECT_EQ(load(touching, {"contact.d_hat=1e-12"}).model.contact.range, 1e-12);
  // diff-vbd takes the coordinates to be at least 1.
  EXPECT_THAT(refusal(diff_vbd_beam, {single, "contact={d_hat: 6e-6, self_collision: true}"}),
              HasSubstr("finer than float32"));
  EXPECT_TRUE(load(diff_vbd_beam, {single, "contact.d_hat=6e-6"}).model.contact.enabled);

  const Scene far = load(touching, {single, "contact.law=barrier", "bodies.0.translate=[0, 0.5, 40]",
                                    "selectors.clamp.box.max.2=1e4"});
  EXPECT_THAT(far.notes, ElementsAre(HasSubstr("in place of the default")));
  EXPECT_NEAR(contact_range(far.model), 100 * 0x1p-23 * 40.1, 1e-12);
  EXPECT_THAT(refusal(touching, {single, "contact.law=barrier", "bodies.0.translate=[0, 0, 900]",
                                 "selectors.clamp.box.max.2=1e4"}),
              HasSubstr("the default of"));
  const Scene exact =
      load(touching, {single, "bodies.0.translate=[0, 0.5, 40]", "selectors.clamp.box.max.2=1e4"});
  EXPECT_THAT(exact.notes, ElementsAre(HasSubstr("which float32 cannot resolve")));
  EXPECT_NEAR(contact_range(exact.model), 10 * 0x1p-23 * 40.1, 1e-12);
}

TEST_F(Contact, IsExactUnlessTheSceneAsksForTheBarrier) {
  EXPECT_EQ(load(touching).model.contact.law, ContactLaw::exact);
  EXPECT_EQ(load(touching, {"contact.eps_v=0.01"}).model.contact.law, ContactLaw::exact);
  for (const char* key : {"contact.law=barrier", "contact.d_hat=1e-4", "contact.kappa=1e4",
                          "contact.use_barrier=false", "contact.guard=planes", "solver.method=vbd"})
    EXPECT_EQ(load(touching, {key}).model.contact.law, ContactLaw::barrier) << key;
  EXPECT_EQ(load(diff_vbd_beam, {"contact.enabled=true"}).model.contact.law, ContactLaw::barrier);
  EXPECT_THAT(load(touching, {"contact.law=exact", "contact.d_hat=1e-4"}).notes,
              ElementsAre(AllOf(HasSubstr("d_hat"), HasSubstr("under law exact"))));
}

TEST_F(Contact, BuildsEachKindOfCollider) {
  scratch.write("tray.stl", box_stl({0, 0, 0}, {1, 2, 3}, 10));
  const Scene scene = load(touching, {colliders(R"({normal: [0, 0, 2], offset: -1, friction_mu: 0.2},
      {kind: Sphere, center: [0, 0, 5]}, {kind: sphere, radius: 50, outside: false}, {kind: box, enabled: false},
      {name: rod, kind: capsule, from: [2, 0, 0], to: [2, 1, 0], radius: 0.1},
      {kind: box, min: [-0.9, -1, -1], max: [0.7, 1, 1], outside: false},
      {kind: mesh, path: tray.stl, scale: 2, rotate: {axis: [0, 0, 1], degrees: 90}, translate: [0, 0, 7]})")});
  const std::vector<Collider>& all = scene.model.contact.colliders;
  Texts names;
  std::ranges::transform(all, std::back_inserter(names), &Collider::name);
  ASSERT_THAT(names, ElementsAre("plane", "sphere_1", "sphere_2", "rod", "box_5", "mesh"));
  EXPECT_THAT(scene.notes, Contains("contact.colliders.3 has no effect while it is not enabled"));
  EXPECT_THAT(scene.warnings, IsEmpty());
  EXPECT_TRUE(all[0].normal == (Vec3{0, 0, 1}) && all[0].offset == -1 && all[0].friction == 0.2);
  EXPECT_TRUE(all[1].shape == Shape::sphere && all[1].radius == 1 && all[1].center.z == 5 &&
              !all[1].friction);
  EXPECT_TRUE(all[2].shape == Shape::hollow_sphere && all[2].radius == 50);
  EXPECT_TRUE(all[3].shape == Shape::capsule && all[3].end == (Vec3{2, 1, 0}));
  EXPECT_TRUE(all[4].is_container && all[4].mesh.triangles.size() == 12);
  EXPECT_NEAR(enclosed_volume(all[4].mesh.vertices, all[4].mesh.triangles), 6.4, 1e-12);
  const Bounds tray = bounds_of(all[5].mesh.vertices);
  EXPECT_LT(norm(tray.min - Vec3{-4, 0, 7}) + norm(tray.max - Vec3{0, 2, 13}), 1e-12);
}

TEST_F(Contact, RefusesACollidersMistakes) {
  scratch.write("tray.stl", box_stl({0, 0, 0}, {1, 2, 3}, 10));
  const std::pair<const char*, const char*> cases[] = {
      {"{normal: [0, 0, 0]}", "colliders.0.normal"},
      {"{radius: 2}", "give its kind"},
      {"{kind: box, min: [0, 0, 0]}", "a box needs the key 'max'"},
      {"{kind: box, min: [0, 0, 0], max: [1, 0, 1]}", "must be above min"},
      {"{kind: capsule, from: [0, 0, 0], to: [1, 0, 0]}", "needs the key 'radius'"},
      {"{kind: mesh, path: gone.stl}", "gone.stl"},
      {"{kind: mesh, path: tray.stl, outside: false}", "the mesh is open"},
      {"{kind: mesh, path: tray.stl, scale: 1e200}", "unit size"},
      {"{name: clamp, offset: -1}", "force/clamp"}};
  for (const auto& [entry, words] : cases)
    EXPECT_THAT(refusal(touching, {colliders(entry)}), HasSubstr(words));
}

TEST_F(Contact, GivesAnUnnamedColliderANameThatIsFree) {
  const std::string text =
      replaced(replaced(touching, "clamp:", "plane:"), "selector: clamp", "selector: plane");
  const Model model = load(text, {colliders("{offset: -1}, {name: plane_0, offset: -2}")}).model;
  EXPECT_EQ(model.contact.colliders[0].name, "plane_0_0");
}

TEST_F(Contact, SeparatesTheStartOrRefusesIt) {
  const Scene scene = load(touching, {"dirichlet=null", colliders("{name: floor, offset: 0.001}")});
  ASSERT_EQ(scene.warnings.size(), 1);
  EXPECT_EQ(scene.warnings[0].body, "beam");
  EXPECT_NEAR((scene.model.start[0].z - 0.001) / contact_range(scene.model), 1, 0.01);
  EXPECT_THAT(refusal(replaced(touching, "enabled: true", "initial_overlap: error"),
                      {colliders("{name: floor, offset: 0.001}")}),
              HasSubstr("scene.yaml:12: body 'beam' and collider 'floor' touch"));
}

}  // namespace
}  // namespace lissom::testing
