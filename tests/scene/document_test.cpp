// Reading, translating, overriding and checking.
#include "scenes.hpp"

namespace lissom::testing {
namespace {

using Document = SceneTest;
using Overrides = SceneTest;
using DiffVbd = SceneTest;

TEST_F(Document, ReadsScalarsAsMeant) {
  for (const char* steps : {"10", "010", "1e1", "'10'", "10.0", "+10", "1_0", "\" 10 \"", "!!int 10"}) {
    EXPECT_EQ(load(replaced(beam, "steps: 10", fmt::format("steps: {}", steps))).run.steps, 10) << steps;
  }
  for (const char* no : {"false", "\"false\"", "False", "no", "OFF", "0"}) {
    EXPECT_FALSE(load(replaced(beam, "steps: 10", fmt::format("steps: 1, static: {}", no))).solver.is_static)
        << no;
  }
  EXPECT_TRUE(load(replaced(beam, "steps: 10", "static: 'true'")).solver.is_static);
}

TEST_F(Document, ReadsEncodingsAndLineEnds) {
  std::string crlf, cr = beam, little = "\xFF\xFE", big = "\xFE\xFF";
  for (const char c : beam) crlf += c == '\n' ? "\r\n" : std::string(1, c);
  std::ranges::replace(cr, '\n', '\r');
  for (const char c : crlf) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  for (const std::string& text :
       {"\xEF\xBB\xBF" + beam, crlf, cr, little, big, "---\n" + beam + "---\n", "# 15 \xB5m\n" + beam}) {
    const Scene scene = load(text);
    EXPECT_EQ(scene.model.materials[0].mu, 4e5);
    EXPECT_EQ(scene.model.fixtures.at(0).name, "clamp");
  }
  EXPECT_THAT(refusal(replaced(crlf, "dt:", "dtt:")), HasSubstr("scene.yaml:14:"));
  EXPECT_THAT(refusal(replaced(beam, "name: beam", "name: tr\xE4ger")),
              HasSubstr(":2: this text is not valid UTF-8"));
}

TEST_F(Document, WritesOutAliasesAndMerges) {
  const std::string second =
      "  - {<<: *first, name: twin, material: {<<: [{density: 500}, *rubber], young: 2.0e6}}\n";
  std::string text = replaced(beam, "- name: beam", "- &first\n    name: beam");
  text = replaced(replaced(text, "material:", "material: &rubber"), "selectors:", second + "selectors:");
  const Scene scene = load(text, {"bodies.beam.mesh.box.cells.0=2"});
  EXPECT_EQ(scene.model.bodies.at(1).name, "twin");
  EXPECT_EQ(scene.model.materials[1].mu, 8e5);
  EXPECT_EQ(scene.model.materials[1].density, 500);
  EXPECT_EQ(scene.model.bodies[0].tets.size(), 12);
  EXPECT_EQ(scene.model.bodies[1].tets.size(), 24) << "an override changes one copy";
}

TEST_F(Document, RefusesWhatIsNoScene) {
  EXPECT_THAT(refusal(""), HasSubstr("scene.yaml: a scene is a map"));
  EXPECT_THAT(refusal("[1, 2]"), HasSubstr("a list of 2"));
  EXPECT_THAT(refusal(beam + "---\nsolver: {dt: 1}\n"), HasSubstr(":17: a second document"));
  EXPECT_THAT(refusal("{a: 1},"), HasSubstr("not valid YAML"));
  EXPECT_THAT(refusal(replaced(beam, "  dt", "\tdt")), HasSubstr("scene.yaml:1"));
  EXPECT_THAT(refusal(beam + "output: !include x\n"), HasSubstr(":16: the YAML tag '!include'"));
  EXPECT_THAT(refusal("a: &a [*a]"), HasSubstr("alias lies inside"));
  EXPECT_THAT(refusal(beam + "version: 2\nnovelty: 1\n"), HasSubstr(":16: the scene is of version '2'"));
  EXPECT_NO_THROW(load(beam + "version: 1\n"));
  EXPECT_THROW(load_scene(scratch.folder() / "absent.yaml"), InputError);
  EXPECT_THROW(load_scene(scratch.folder()), InputError);
}

TEST_F(Document, StopsAtItsLimits) {
  std::string laughs = "a0: &a0 [1, 1]\n";
  for (int i = 1; i < 30; ++i) laughs += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}]\n", i, i - 1);
  EXPECT_THAT(refusal(laughs), HasSubstr("more than 200000 values"));
  EXPECT_THAT(refusal(std::string(40, '[') + std::string(40, ']')), HasSubstr("more than 32 deep"));
  EXPECT_THAT(refusal(std::string(1 << 20, '[')), HasSubstr("more than 32 deep"));
  EXPECT_THAT(refusal(beam + std::string(4 << 20, '#')), HasSubstr("larger than 4 MiB"));
  EXPECT_THAT(refusal(beam, {"bodies.beam.mesh.box.cells=[1e9, 1e9, 1e9]"}),
              HasSubstr("the limit is 50000000"));
}

TEST_F(Document, NamesTheLineAndTheKeyThatWasMeant) {
  const auto said = [](const char* where, const char* advice) {
    return AllOf(HasSubstr(where), HasSubstr(advice));
  };
  EXPECT_THAT(refusal(beam + "gravity: [0, 0, -1]\n"),
              said("scene.yaml:16: unknown key 'gravity'", "mean 'body_force'"));
  EXPECT_THAT(refusal(beam + "bodyforce: [0, 0, -1]\n"), said(":16:", "mean 'body_force'"));
  EXPECT_THAT(refusal(replaced(beam, "contact:", "contacts:")), said(":12:", "mean 'contact'"));
  EXPECT_THAT(refusal(replaced(beam, "false", "false, friction: 1")), said(":12:", "mean 'friction_mu'"));
  EXPECT_THAT(refusal(replaced(beam, "false", "false, dhat: 1")), said(":12:", "mean 'd_hat'"));
  EXPECT_THAT(refusal(replaced(beam, "false", "false, self-collision: no")),
              said(":12:", "mean 'self_collision'"));
  EXPECT_THAT(refusal(replaced(beam, "young", "yuong")),
              said(":5: unknown key 'yuong' in bodies.beam.material", "'young'"));
  EXPECT_THAT(refusal(replaced(beam, "poisson", "nu")), said(":6:", "mean 'poisson'"));
  EXPECT_THAT(refusal(replaced(beam, "  dt", "dt")), said(":14:", "as solver.dt"));
  EXPECT_THAT(refusal(beam + "friction: 1\n"), said(":16:", "contact.friction_mu"));
  EXPECT_THAT(refusal(replaced(beam, "steps: 10", "steps:10")), said(":15:", "space after the colon"));
  EXPECT_THAT(refusal(beam + "solver: {dt: 1}\n"),
              said(":16: the key 'solver' is repeated", "scene.yaml:13"));
  EXPECT_THAT(refusal(replaced(beam, "selector: clamp", "selector: clmap")), said(":11:", "'clamp'"));
  EXPECT_THAT(refusal(replaced(beam, "      density: 1000\n", "")), said(":4:", "'density' is missing"));
  EXPECT_THAT(refusal(replaced(beam, "poisson", "lam")), said(":6:", "young and poisson, or mu and lam"));
  EXPECT_THAT(refusal(beam + "mesh: a.msh\n"), said(":16:", "cannot stand beside 'bodies'"));
  EXPECT_THAT(refusal(beam + "body_force:\n"), said(":16:", "found no value"));
  EXPECT_THAT(refusal(beam, {"bodies.beam.mesh=gone.msh"}), said("bodies.beam.mesh.path", "gone.msh"));
}

TEST_F(Document, QuotesABadValue) {
  const std::pair<std::string, std::string> cases[] = {{"bodies.beam.material.young", "-1"},
                                                       {"bodies.beam.material.young", ".nan"},
                                                       {"bodies.beam.material.young", "inf"},
                                                       {"bodies.beam.material.young", "1e999"},
                                                       {"bodies.beam.material.young", "1 MPa"},
                                                       {"bodies.beam.material.poisson", "0.5"},
                                                       {"bodies.beam.material.poisson", "-1"},
                                                       {"bodies.beam.material.poisson", "0,3"},
                                                       {"bodies.beam.material.density", "0"},
                                                       {"bodies.beam.material.density", "true"},
                                                       {"bodies.beam.material.damping", "-2"},
                                                       {"bodies.beam.material.model", "hooke"},
                                                       {"bodies.beam.scale", "-1"},
                                                       {"solver.dt", "0"},
                                                       {"solver.dt", "1e-200"},
                                                       {"solver.tolerance", "1"},
                                                       {"simulation.steps", "2.5"},
                                                       {"simulation.steps", "0x10"},
                                                       {"simulation.steps", "1e10"},
                                                       {"simulation.static", "maybe"},
                                                       {"dirichlet.0.components.1", "1/0"},
                                                       {"dirichlet.0.until", "-3"}};
  for (const auto& [path, value] : cases) {
    EXPECT_THAT(refusal(beam, {fmt::format("{}={}", path, value)}),
                AllOf(HasSubstr(fmt::format(": {}: ", path)), HasSubstr(fmt::format("'{}'", value))));
  }
  EXPECT_THAT(refusal(diff_vbd_beam, {"material.lam=-3e5"}),
              HasSubstr("material: lam = -300000 is out of range"));
  EXPECT_THAT(refusal(beam, {"bodies.beam.translate=[1e30, 0, 0]"}), HasSubstr("volume rounds to 0"));
  EXPECT_THAT(refusal(beam, {"bodies.beam.rotate={axis: [0, 0, 0], degrees: 1}"}), HasSubstr("no direction"));
  EXPECT_THAT(refusal(beam, {"dirichlet.0.components=[0, min(t, 1), 0]"}), HasSubstr("in quotes"));
}

TEST_F(Document, WantsUsableNames) {
  for (const char* name : {"a.b", "a/b", "a=b", "7", "''"}) {
    EXPECT_THAT(refusal(replaced(beam, "name: beam", fmt::format("name: {}", name))),
                HasSubstr("cannot be a name"));
  }
  EXPECT_THAT(refusal(replaced(beam, "clamp:", "../up:")), HasSubstr(":9: '../up' cannot be a name"));
  EXPECT_THAT(refusal(beam, {"bodies.1={name: beam}"}), HasSubstr("the name 'beam' is repeated"));
}

TEST_F(Overrides, ReachEntriesByNameOrIndexAndAddKeys) {
  const Scene scene = load(beam, {"bodies.beam.material.density=2", "bodies.0.velocity.1=3", "body_force.0=4",
                                  "loads.0.body=beam", "loads.0.force=[0, 0, 'min(t, 2)']",
                                  "dirichlet.0.components.2=null", "solver.dt=5", "solver.dt=6"});
  EXPECT_EQ(scene.model.materials[0].density, 2);
  EXPECT_EQ(scene.model.bodies[0].velocity, (Vec3{0, 3, 0}));
  EXPECT_EQ(scene.model.gravity, (Vec3{4, 0, -9.81}));
  EXPECT_EQ(scene.model.point_loads.at(0).force[2](9), 2);
  EXPECT_FALSE(scene.model.fixtures[0].components[2]);
  EXPECT_EQ(scene.solver.dt, 6);
}

TEST_F(Overrides, KeepTheOtherElasticConstant) {
  // Both beams have young = 1e6 and poisson = 0.25, that is mu = lam = 4e5.
  const Material stiffer = load(diff_vbd_beam, {"bodies.body.material.young=2e6"}).model.materials[0];
  EXPECT_DOUBLE_EQ(stiffer.mu, 8e5);
  EXPECT_DOUBLE_EQ(stiffer.lam, 8e5);
  const Material sheared = load(beam, {"bodies.beam.material.mu=1e5"}).model.materials[0];
  EXPECT_DOUBLE_EQ(sheared.mu, 1e5);
  EXPECT_DOUBLE_EQ(sheared.lam, 4e5);
  EXPECT_EQ(load(diff_vbd_beam, {"material.mu=7e5"}).model.materials[0].mu, 7e5);
}

TEST_F(Overrides, SayWhatIsWrong) {
  EXPECT_THAT(refusal(beam, {"solver.dt"}), HasSubstr("PATH=VALUE"));
  EXPECT_THAT(refusal(beam, {"solver.dt="}), HasSubstr("PATH=VALUE"));
  EXPECT_THAT(refusal(beam, {"solver..dt=1"}), HasSubstr("no parameter path"));
  EXPECT_THAT(refusal(beam, {"bodies[0].scale=1"}), HasSubstr("no parameter path"));
  EXPECT_THAT(refusal(beam, {"solver.tolerence=1"}),
              AllOf(HasSubstr("--set 'solver.tolerence=1'"), HasSubstr("'tolerance'")));
  EXPECT_THAT(refusal(beam, {"solver.tolerence=null"}), HasSubstr("unknown key"));
  EXPECT_THAT(refusal(beam, {"bodies.bean.scale=2"}), HasSubstr("no entry 'bean'; the only one is 'beam'"));
  EXPECT_THAT(refusal(beam, {"solver.dt.x=2"}), HasSubstr("single value"));
  EXPECT_THAT(refusal(beam, {"material.young=2"}), HasSubstr("bodies.NAME.material.young"));
}

TEST_F(DiffVbd, BecomesOneSolidWithItsDefaults) {
  const Scene scene = load(diff_vbd_beam);
  EXPECT_EQ(scene.model.bodies.at(0).name, "body");
  EXPECT_EQ(scene.model.materials[0].law, Law::smith);
  EXPECT_EQ(scene.solver.method, Method::automatic);
  EXPECT_THAT(scene.solver.vbd.step_sizes, ElementsAre(1, .875, .75, .625, .5, .375, .25, .125, 0));
  EXPECT_THAT(scene.notes, Contains(HasSubstr("solver.num_iterations has no effect under method auto")));
  EXPECT_EQ(load(beam).model.materials[0].law, Law::neo_hookean);
  EXPECT_THAT(load(beam).solver.vbd.step_sizes, IsEmpty());
  EXPECT_THAT(refusal(replaced(diff_vbd_beam, "mu: 4.0e5", "mu: -1")), HasSubstr(":2: material.mu: '-1'"));
  EXPECT_THAT(refusal(replaced(diff_vbd_beam, "material", "materal")), HasSubstr("mean 'material'"));
}

TEST_F(DiffVbd, KeepsItsRulesForTheSweep) {
  const auto with = [](const char* block) { return fmt::format("{}  {}\n", diff_vbd_beam, block); };
  EXPECT_THAT(load(with("line_search: {num_alphas: 3}")).solver.vbd.step_sizes, IsEmpty());
  EXPECT_THAT(load(with("line_search: {enabled: true, alphas: [1, 0.1]}")).solver.vbd.step_sizes,
              ElementsAre(1, 0.1));
  EXPECT_THAT(load(diff_vbd_beam, {"solver.line_search.num_alphas=3"}).solver.vbd.step_sizes,
              ElementsAre(1, .5, 0));
  EXPECT_EQ(load(with("acceleration: {enabled: true, rho: 0.5}")).solver.vbd.chebyshev_rho, 0.5);
  EXPECT_THAT(refusal(with("line_search: {enabled: true}")), HasSubstr("needs num_alphas or alphas"));
  EXPECT_THAT(refusal(with("line_search: {num_alphas: 3, alphas: [1]}")), HasSubstr("cannot stand beside"));
  EXPECT_THAT(refusal(with("line_search: {enabled: true, alphas: [0]}")), HasSubstr("every step size is 0"));
  EXPECT_THAT(refusal(with("acceleration: {enabled: true}")), HasSubstr("needs rho"));
  EXPECT_THAT(refusal(with("acceleration: {enabled: true, rho: 1}")), HasSubstr("below 1"));
}

}  // namespace
}  // namespace lissom::testing
