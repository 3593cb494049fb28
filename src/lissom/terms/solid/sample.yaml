# The scene on which tests/terms checks this folder. Each <number> is a parameter of the gradient.
bodies:
  - name: block
    order: 1
    mesh: {box: {size: [0.1, 0.04, 0.04], cells: [4, 2, 2]}}
    material: {young: <2e5>, poisson: <0.3>, density: <1000>, damping: <50>}
selectors:
  root: {side: -x}
dirichlet: [{selector: root}]
solver: {dt: 0.01, tolerance: 1e-9}
simulation: {steps: 4}
