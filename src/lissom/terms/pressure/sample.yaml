# The scene on which tests/terms checks this folder. Each <number> is a parameter of the gradient.
bodies:
  - name: block
    mesh: {box: {size: [0.1, 0.04, 0.04], cells: [4, 2, 2]}}
    material: {young: 2e5, poisson: 0.3, density: 1000}
selectors:
  root: {side: -x}
  top: {side: +z}
dirichlet: [{selector: root}]
loads: [{selector: top, pressure: <3e3>*(1 + 10*t)}]
solver: {dt: 0.01, tolerance: 1e-9}
simulation: {steps: 4}
