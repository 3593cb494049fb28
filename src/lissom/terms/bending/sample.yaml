# The scene on which tests/terms checks this folder. Each <number> is a parameter of the gradient.
bodies:
  - kind: film
    mesh: {sheet: {size: [0.1, 0.06], cells: [4, 3]}}
    material: {young: 1e6, poisson: <0.3>, density: 900, thickness: 1e-3, damping: <200>, bending: <1e-3>, wrinkling: never}
selectors:
  root: {box: {min: [0, 0, 0], max: [0.025, 1, 0]}}
dirichlet: [{selector: root}]
solver: {dt: 0.01, tolerance: 1e-9}
simulation: {steps: 4}
