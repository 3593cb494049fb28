// The constants of rubber films, against central differences of whole runs.
#include "adjoint/losses.hpp"

namespace lissom::testing {
namespace {

using RubberFilm = AdjointTest;

// It is stretched and sheared, so that some triangles are taut and others wrinkle.
TEST_F(RubberFilm, HasTheGradientsOfItsConstants) {
  for (const std::string law :
       {"model: mooney_rivlin, c10: <1e5>, c01: <4e4>", "model: yeoh, c10: <1e5>, c20: <-3e3>, c30: <5e2>",
        "model: ogden, terms: [{mu: <2e5>, alpha: <1.4>}, {mu: <1e4>, alpha: <4>}]"}) {
    SCOPED_TRACE(law);
    expect_differences(replaced(R"yaml(
bodies:
  - kind: film
    mesh: {sheet: {size: [0.1, 0.06], cells: [3, 2]}}
    material: {LAW, density: <900>, thickness: <4e-3>, damping: <500>}
selectors: {root: {side: -x}, tip: {side: +x}}
dirichlet: [{selector: root}, {selector: tip, components: ["<1>*t", "1.5*t", 0]}]
contact: {enabled: false}
solver: {dt: 0.02, tolerance: 1.0e-10}
simulation: {steps: 3}
)yaml",
                                "LAW", law),
                       {1, 0.02, 1e-3}, 1e-5, 1e-4);
  }
}

}  // namespace
}  // namespace lissom::testing
