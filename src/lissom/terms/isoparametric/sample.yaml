# The scene on which tests/terms checks this folder. Each <number> is a parameter of the gradient.
bodies:
  - name: quadratic
    mesh: {box: {size: [<0.1>, 0.04, 0.04], cells: [2, 1, 1]}}
    material: {young: <2e4>, poisson: <0.45>, density: <1000>, damping: <50>}
  - name: rubber
    order: 1
    mesh: {box: {size: [0.1, <0.04>, 0.04], cells: [3, 2, 1]}}
    translate: [0, 0.1, 0]
    material: {model: yeoh, c10: <4e3>, c20: <-200>, c30: <2000>, poisson: <0.4>, density: <1000>, damping: <20>}
selectors:
  root: {side: -x}
dirichlet: [{selector: root}]
body_force: [0, <1>, <-9.81>]
solver: {dt: 0.01, tolerance: 1e-9}
simulation: {steps: 4}
