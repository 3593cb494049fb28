# The scene on which tests/terms checks this folder. Each <number> is a parameter of the gradient.
bodies:
  - name: block
    mesh: {box: {size: [0.1, 0.04, 0.04], cells: [4, 2, 2]}}
    material: {young: 2e5, poisson: 0.3, density: 1000}
selectors:
  root: {side: -x}
contact: {colliders: [{name: wall, normal: [1, 0, 0], offset: -0.002}]}
bonds: [{name: glue, selector: root, to: wall, toughness: <50>, strength: <1e5>}]
solver: {dt: 0.01, tolerance: 1e-9}
simulation: {steps: 4}
