# The scene on which tests/terms checks this folder. Each <number> is a parameter of the gradient.
bodies:
  - {name: left, kind: rigid, mesh: {box: {size: [0.02, 0.03, 0.05]}}, mass: <0.1>}
  - {name: right, kind: rigid, mesh: {box: {size: [0.02, 0.03, 0.05]}}, translate: [0.2, 0, 0], mass: 0.2}
drives:
  - {body: left, mirror: right, direction: [1, <0.2>, 0.1], distance: <0.05>*t*t, max_force: <2>, shift: <0.1>*t}
solver: {dt: 0.01, tolerance: 1e-9}
simulation: {steps: 4}
