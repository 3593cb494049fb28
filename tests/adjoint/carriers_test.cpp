// Carriers and the further contact laws, against central differences of whole runs.
#include "adjoint/losses.hpp"

namespace lissom::testing {
namespace {

using CarriedParameters = AdjointTest;

constexpr Weights everything{1, 0.02, 1e-3};

const std::string carried_beam = R"yaml(
bodies:
  - name: beam
    mesh: {box: {size: [0.3, 0.1, 0.08], cells: [5, 2, 2]}}
    material: {young: <2e5>, poisson: <0.3>, density: <900>, damping: <300>}
    velocity: [0, <0.1>, 0]
    carrier: CARRIER
selectors:
  clamp: {box: {min: [0, -1, -1], max: [0, 1, 1]}}
  tip: {box: {min: [0.29, -1, -1], max: [1, 1, 1]}}
dirichlet: [{selector: clamp, components: [0, "<0.2>*t", 0], rotate: {axis: [1, 0, 0], degrees: "<200>*t"}}]
loads:
  - {selector: tip, mass: <0.3>, force: [0, "<40>*t", 2]}
  - {selector: tip, pressure: <3000>}
body_force: [0, 1, <-9.81>]
contact: {enabled: false}
solver: {dt: 0.02, tolerance: 1.0e-10}
simulation: {steps: 4}
)yaml";

TEST_F(CarriedParameters, UnderEachEnergyAndFix) {
  for (const char* carrier :
       {"{grid: [7, 3, 2], weight: <0.1>}", "{grid: [3, 2, 1], energy: voxels}",
        "{grid: [3, 1, 1], energy: hex_at_tets, weight: <0.05>}", "{grid: [7, 3, 2], reset: true}",
        "{grid: [7, 3, 2], reset: true, reconstruction: minimal, weight: <0.1>}"}) {
    SCOPED_TRACE(carrier);
    expect_differences(replaced(carried_beam, "CARRIER", carrier), everything, 1e-5, 1e-4);
  }
}

TEST_F(CarriedParameters, UnderEachElasticLaw) {
  for (const Law law : all_laws()) {
    SCOPED_TRACE(law_names[std::size_t(law)]);
    const std::string text = replaced(carried_beam, "young: <2e5>", marked_constants(law));
    expect_differences(replaced(text, "CARRIER", "{grid: [3, 1, 1], energy: hex_at_tets, weight: <0.05>}"),
                       everything, 1e-5, 1e-4);
  }
}

TEST_F(CarriedParameters, InStatics) {
  std::string text = replaced(carried_beam, "CARRIER", "{grid: [7, 3, 2], weight: <0.1>, reset: true}");
  text = replaced(replaced(text, ", damping: <300>", ""), "    velocity: [0, <0.1>, 0]\n", "");
  expect_differences(replaced(text, "steps: 4", "steps: 2, static: true"), everything, 1e-5, 1e-4);
}

TEST_F(CarriedParameters, UnderEachContactLaw) {
  const std::string slide = R"yaml(
bodies:
  - name: lower
    mesh: {box: {size: [0.1, 0.1, 0.04], cells: [3, 3, 2]}}
    material: {young: <1e5>, poisson: 0.35, density: <1000>}
    translate: [0, 0, <LOW>]
    carrier: {grid: [2, 2, 1]}
  - name: upper
    mesh: {box: {size: [0.06, 0.06, 0.04], cells: [2, 2, 2]}}
    material: {young: 2e5, poisson: 0.3, density: 1000}
    translate: [<0.013>, 0.021, HIGH]
    velocity: [<0.1>, 0, 0]
    carrier: {grid: [1, 1, 1]}
contact:
  law: LAW
  friction_mu: <0.3>
  kappa: <2e4>
  d_hat: RANGE
  colliders: [{name: floor, kind: plane, motion: {translate: ["<0.05>*t", 0, 0]}}]
solver: {dt: 0.01, tolerance: 1.0e-11}
simulation: {steps: 4}
)yaml";
  for (const auto& [law, range, low, high] : {std::array{"barrier", "1e-3", "0.0009", "0.0418"},
                                              {"planes\n  damping: <2e-3>", "<1e-3>", "0.0009", "0.0428"},
                                              {"coupled", "<1e-3>", "0.0009", "0.0419"},
                                              {"voxel\n  damping: <2e-3>", "<0.01>", "0.0099", "0.0598"}}) {
    SCOPED_TRACE(law);
    const std::string text =
        replaced(replaced(replaced(replaced(slide, "LOW", low), "HIGH", high), "LAW", law), "RANGE", range);
    expect_differences(text, {1, 0.02, 1e-2}, 1e-3, 3e-7);
  }
}

TEST_F(CarriedParameters, RefuseAChangeOfShape) {
  const std::string text =
      replaced(replaced(carried_beam, "CARRIER", "{grid: [3, 2, 1]}"), "0.08]", "<0.08>]");
  const Scene scene = varied(text);
  EXPECT_THAT(
      [&] {
        sensitivity_of(scene, everything).change(varied(text, 0, 0.999).model, varied(text, 0, 1.001).model);
      },
      ::testing::ThrowsMessage<InputError>(HasSubstr("carried body 'beam'")));
}

}  // namespace
}  // namespace lissom::testing
