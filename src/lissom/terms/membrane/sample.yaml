# The scene on which tests/terms checks this folder. Each <number> is a parameter of the gradient.
bodies:
  - kind: film
    mesh: {sheet: {size: [0.1, 0.06], cells: [4, 3]}}
    material: {young: <1e5>, poisson: <0.3>, density: <900>, thickness: <1e-3>, damping: <20>, bending: 0}
selectors:
  root: {side: -x}
dirichlet: [{selector: root}]
body_force: [20, 3, -5]
solver: {dt: 0.01, tolerance: 1e-9}
simulation: {steps: 4}
