# The scene on which tests/terms checks this folder. Each <number> is a parameter of the gradient.
bodies:
  - name: finger
    order: 2
    mesh: {box: {size: [0.06, 0.02, 0.02], cells: [3, 1, 1]}}
    material: {young: <1e6>, poisson: 0.3, density: 1000}
  - {name: bob, kind: rigid, mesh: {box: {size: [0.02, 0.03, 0.01]}}, translate: [0.05, 0, -0.06], mass: <0.05>}
  - name: flag
    kind: film
    mesh: {sheet: {size: [0.04, 0.02], cells: [2, 1]}}
    translate: [0, 0.1, 0]
    material: {young: 1e7, poisson: 0.3, density: 900, thickness: 1e-3, bending: 0, wrinkling: never}
selectors:
  root: {box: {min: [0, 0, 0], max: [0, 1, 1]}}
dirichlet: [{selector: root}]
contact: {enabled: false}
tendons:
  - name: flexor
    tension: <2>*(1 + 10*t)
    points:
      - {at: [-0.01, 0.01, <0.016>]}
      - {body: finger, at: [0.003, 0.011, 0.016]}
      - {body: finger, at: [0.055, 0.009, <0.017>], guides: 2}
  - name: sling
    pull: <0.05>*t + 1e-3
    stiffness: <800>
    points:
      - {body: finger, at: [<0.052>, 0.007, 0.003]}
      - {body: bob, at: [<0.058>, 0.012, -0.05]}
      - {at: [0.09, <0.05>, 0.01]}
      - {body: flag, at: [0.035, <0.108>, 0]}
  - name: spare
    pull: -0.05
    stiffness: 1e4
    points: [{at: [0.1, 0, 0]}, {body: bob, at: [0.06, 0.01, -0.05]}]
solver: {dt: 0.01, tolerance: 1e-9}
simulation: {steps: 4}
