// Each kind of parameter, against central differences of whole runs.
#include "adjoint/losses.hpp"

namespace lissom::testing {
namespace {

using Parameters = AdjointTest;

constexpr Weights everything{1, 0.02, 1e-3};
constexpr double smooth = 1e-5, touching = 1e-3;

const std::string loaded_beam = R"yaml(
bodies:
  - name: beam
    mesh: {box: {size: [0.3, <0.1>, 0.08], cells: [4, 2, 1]}}
    material: {LAW, poisson: <0.3>, density: <900>, damping: <300>}
    velocity: [0, <0.1>, 0]
selectors:
  clamp: {box: {min: [0, -1, -1], max: [0, 1, 1]}}
  tip: {box: {min: [0.29, -1, -1], max: [1, 1, 1]}}
  top: {box: {min: [-1, -1, 0.079], max: [1, 1, 1]}}
dirichlet:
  - {selector: clamp, components: [0, "<0.2>*t", 0], rotate: {axis: [1, <0.3>, 0], center: [0, <0.04>, 0], degrees: "<200>*t"}}
  - {selector: tip, mode: velocity, components: [<0.1>, null, null], until: 0.045}
loads:
  - {selector: tip, mass: <0.3>, force: [0, "<40>*t", <2>]}
  - {body: beam, selector: top, pressure: <300>}
body_force: [0, <1>, <-9.81>]
contact: {enabled: false}
solver: {dt: 0.02, tolerance: 1.0e-10}
)yaml";

TEST_F(Parameters, OfASolidInMotion) {
  for (const Law law : all_laws()) {
    SCOPED_TRACE(law_names[std::size_t(law)]);
    expect_differences(replaced(loaded_beam, "LAW", marked_constants(law)) + "simulation: {steps: 5}",
                       everything, smooth, 5e-4);
  }
}

// The step is so small that the substeps stay the same.
TEST_F(Parameters, OfASolidThroughSubsteps) {
  integrator = Integration::automatic;
  const std::string text =
      replaced(loaded_beam, "LAW", marked_constants(Law::smith)) + "simulation: {steps: 3}";
  const Scene scene = varied(text);
  EXPECT_GT(Simulation(scene.model, scene.solver).step().substeps, 2);
  expect_differences(text, everything, 10 * smooth, 1e-5);
}

TEST_F(Parameters, OfASolidAtRest) {
  std::string text = replaced(loaded_beam, "LAW", marked_constants(Law::smith));
  text = replaced(replaced(text, ", damping: <300>", ""), "    velocity: [0, <0.1>, 0]\n", "");
  expect_differences(text + "simulation: {steps: 3, static: true}", everything, smooth, 1e-4);
}

TEST_F(Parameters, OfAFilm) {
  expect_differences(R"yaml(
bodies:
  - name: sheet
    kind: film
    mesh: {sheet: {size: [0.2, 0.1], cells: [5, 3]}}
    material: {young: <2e6>, poisson: <0.3>, density: <900>, thickness: <2e-3>, damping: <2e3>}
    rotate: {axis: [0, 1, 0], degrees: <20>}
selectors:
  clamp: {box: {min: [-1, -1, -1], max: [0.045, 1, 1]}}
dirichlet: [{selector: clamp, components: [0, "<0.1>*t", 0]}]
loads: [{body: sheet, pressure: <5>}]
contact: {enabled: false}
solver: {dt: 0.02, tolerance: 1.0e-11}
simulation: {steps: 4}
)yaml",
                     {1, 0.02, 0.1}, smooth, 1e-3);
}

TEST_F(Parameters, OfALimitedMembrane) {
  expect_differences(R"yaml(
bodies:
  - name: strip
    kind: film
    mesh: {sheet: {size: [<0.04>, 0.08], cells: [2, 4]}}
    material: {young: <8e8>, poisson: <0.45>, density: 950, thickness: <15e-6>, bending: 0}
    limiter: {cap: <0.01>, softness: <0.01>}
selectors:
  top: {box: {min: [-1, 0.08, -1], max: [1, 1, 1]}}
  hem: {box: {min: [-1, 0, -1], max: [1, 0, 1]}}
dirichlet: [{selector: top}]
loads: [{selector: hem, mass: <0.2>}]
body_force: [0.3, -9.81, <2>]
contact: {enabled: false}
solver: {dt: 0.02, tolerance: 1.0e-9}
simulation: {steps: 4}
)yaml",
                     everything, smooth, 1e-4);
}

TEST_F(Parameters, OfRigidsThatCarrySoftBodies) {
  expect_differences(R"yaml(
bodies:
  - name: beam
    mesh: {box: {size: [0.3, 0.1, 0.1], cells: [3, 1, 1]}}
    material: {young: <1e5>, poisson: 0.3, density: <800>}
  - {name: block, kind: rigid, mesh: {box: {size: [0.05, 0.1, 0.1], cells: [1, 1, 1]}}, mass: <0.4>,
     translate: [0.31, 0, 0], velocity: [0, <0.2>, 0], attach: [tip]}
selectors:
  root: {body: beam, box: {min: [0, -1, -1], max: [0, 1, 1]}}
  tip: {body: beam, box: {min: [0.29, -1, -1], max: [1, 1, 1]}}
  rail: {body: block, box: {min: [0.35, -1, -1], max: [1, 1, 0]}}
rigid: [root]
dirichlet: [{selector: rail, components: [null, null, "<0.1>*t"]}]
drives: [{name: push, body: block, direction: [1, <0.2>, 0], distance: "-0.5*t", max_force: <3>}]
sensors: [{name: wrist, sum: [block], at: [0.3, <0.2>, 0], on: block, axes: own}]
contact: {enabled: false}
solver: {dt: 0.02, tolerance: 1.0e-8}
simulation: {steps: 4}
)yaml",
                     everything, smooth, 2e-3);
}

TEST_F(Parameters, OfAnIndentationAndASlide) {
  expect_differences(R"yaml(
bodies:
  - name: pad
    mesh: {box: {size: [<0.1>, 0.1, 0.04], cells: [3, 3, 2]}}
    material: {young: <1e5>, poisson: <0.35>, density: <1000>, damping: <1000>}
    translate: [0, 0, <1e-4>]
contact:
  friction_mu: <0.8>
  colliders:
    - {name: floor, kind: plane, normal: [<0.0005>, 0, 1], offset: <1e-5>}
    - name: ball
      kind: sphere
      center: [<0.043>, 0.052, 0.071]
      radius: <0.03>
      friction_mu: <0.3>
      motion: {translate: ["<0.05>*max(0, t - 0.06)", 0, "<-0.06>*min(t, 0.06)"],
               rotate: {axis: [0, 1, 0], center: [0.043, 0.052, 0.071], degrees: "<30>*t"}}
solver: {dt: 0.02, tolerance: 1.0e-9}
simulation: {steps: 7}
)yaml",
                     everything, touching, 2e-5);
}

TEST_F(Parameters, OfFrictionAtRest) {
  expect_differences(R"yaml(
bodies:
  - name: pad
    mesh: {box: {size: [0.1, 0.1, 0.04], cells: [2, 2, 1]}}
    material: {young: <1e5>, poisson: 0.35, density: <1000>}
    translate: [0, 0, 2.0e-4]
loads: [{body: pad, force: ["<0.5>*t", 0, -5]}]
contact:
  friction_mu: <0.4>
  d_hat: <1e-4>
  colliders: [{name: floor, kind: plane}]
solver: {dt: 1, tolerance: 1.0e-8}
simulation: {steps: 3, static: true}
)yaml",
                     {1, 0, 1e-5}, touching, 1e-4);
}

TEST_F(Parameters, OfAGrasp) {
  expect_differences(R"yaml(
bodies:
  - name: fruit
    mesh: {box: {size: [0.04, 0.04, 0.04], cells: [2, 2, 2]}}
    material: {young: <5e4>, poisson: <0.4>, density: <1000>, damping: <30>}
    rotate: {axis: [1, 0.02, 0.01], degrees: 12}
    translate: [-0.02, -0.016, 1.0e-3]
  - {name: left, kind: rigid, mesh: {box: {size: [0.01, 0.031, 0.08], cells: [1, 1, 1]}}, mass: <0.05>, translate: [-0.0305, -0.014, -0.01]}
  - {name: right, kind: rigid, mesh: {box: {size: [0.01, 0.07, 0.08], cells: [1, 1, 1]}}, mass: 0.05, translate: [0.0205, -0.035, -0.01]}
selectors: {left_rail: {body: left}, right_rail: {body: right}}
dirichlet:
  - {selector: left_rail, components: [null, 0, "<0.5>*t**2"]}
  - {selector: right_rail, components: [null, 0, "0.5*t**2"]}
drives: [{name: grip, body: left, mirror: right, direction: [1, 0, 0], distance: "<0.06>*t", max_force: <4>}]
sensors: [{name: wrist, sum: [left, right], at: [0, 0, 0.1]}]
contact: {friction_mu: <0.6>}
solver: {dt: 0.01, tolerance: 1.0e-10}
simulation: {steps: 7}
)yaml",
                     everything, touching, 1e-4);
}

const std::string tape = R"yaml(
bodies:
  - name: tape
    kind: film
    mesh: {sheet: {size: [0.02, 0.005], cells: [16, 1]}}
    material: {young: <2e9>, poisson: 0.3, density: 1400, thickness: <80e-6>}
    translate: [-0.01, 0, 1.0e-4]
SUBSTRATE
selectors:
  glued: {body: tape, box: {min: [-1, -1, -1], max: [0, 1, 1]}}
  grip: {body: tape, box: {min: [0.01, -1, -1], max: [1, 1, 1]}}
  base: {box: {min: [-1, -1, -1], max: [-0.0109, 1, 1]}}
dirichlet: [{selector: grip, components: [null, 0, "<0.01>*t"]}HELD]
bonds: [{name: glue, selector: glued, to: floor, toughness: <20>, strength: <5e4>}]
body_force: [0, 0, 0]
solver: {dt: 0.1, tolerance: 1.0e-8}
simulation: {steps: 7}
)yaml";

TEST_F(Parameters, OfAPeel) {
  std::string text = replaced(
      tape, "SUBSTRATE",
      "contact: {colliders: [{name: floor, kind: plane, motion: {translate: [0, 0, '<-0.001>*t']}}]}");
  text = replaced(replaced(text, "HELD", ""), "  base:", "  # base:");
  expect_differences(text, {1, 0, 1e-2, 0.01}, touching, 1e-5);
}

TEST_F(Parameters, OfAPeelFromAnotherFilm) {
  const std::string text = replaced(tape, "SUBSTRATE", R"yaml(  - name: floor
    kind: film
    mesh: {sheet: {size: [0.016, 0.007], cells: [8, 1]}}
    material: {young: <2e9>, poisson: 0.3, density: 1400, thickness: 6.0e-4}
    translate: [-0.0131, -0.001, -4.0e-4])yaml");
  expect_differences(replaced(text, "HELD", ", {selector: base}"), {1, 0, 1e-2, 0.01}, touching, 1e-5);
}

TEST_F(Parameters, OfASeam) {
  expect_differences(R"yaml(
bodies:
  - name: film
    kind: film
    mesh: {sheet: {size: [0.04, 0.02], cells: [4, 4]}}
    material: {young: <8e8>, poisson: 0.3, density: 950, thickness: <2e-4>, wrinkling: never}
selectors:
  line: {box: {min: [0.02, -1, -1], max: [0.02, 1, 1]}}
  clamp: {box: {min: [0, -1, -1], max: [0, 1, 1]}}
  grip: {box: {min: [0.04, -1, -1], max: [1, 1, 1]}}
dirichlet:
  - {selector: clamp}
  - {selector: grip, components: ["<1e-4>*t", 0, 0], rotate: {axis: [0, 0, 1], center: [0.04, 0, 0], degrees: "-0.8*t"}}
bonds: [{name: seam, selector: line, seam: true, toughness: <3000>, strength: <4e6>}]
loads: [{body: film, pressure: <300>}]
contact: {enabled: false}
solver: {dt: 0.25, tolerance: 1.0e-8}
simulation: {steps: 4}
)yaml",
                     {1, 0, 1e-3, 0.01}, touching, 1e-3);
}

TEST_F(AdjointTest, RefusesASeedOnAReadOutWithoutAGradient) {
  const Scene scene = load(R"(bodies:
  - {name: block, mesh: {box: {size: [1, 1, 1], cells: [1, 1, 1]}}, material: {young: 1e5, poisson: 0.3, density: 1}}
contact: {colliders: [{name: floor, kind: plane, offset: -1}]}
solver: {dt: 0.01}
simulation: {steps: 1})");
  Recording recording(scene.model, scene.solver, 1);
  recording.step();
  const OutputLayout layout(scene.model);
  const auto seeded = [&](const ContactLoad& weights) {
    return recording.backward([&](int /*step*/, Seed& seed) {
      seed.outputs.resize(layout.size());
      row_at<ContactLoad>(seed.outputs, layout.collider(0)) = weights;
    });
  };
  EXPECT_NO_THROW(seeded({.total = {{0, 0, 1}}}));
  EXPECT_THROW(seeded({.friction = {0, 0, 1}}), InputError);
}

}  // namespace
}  // namespace lissom::testing
