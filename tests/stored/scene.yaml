version: 1
bodies:
  - name: block
    mesh: {box: {size: [0.1, 0.1, 0.1], cells: [1, 1, 1]}}
    material: {young: 1.0e5, poisson: 0.3, density: 1000, damping: 5}
    velocity: [0.5, 0, 0]
    translate: [0, 0, 1.0e-4]
  - {name: slider, kind: rigid, mesh: {box: {size: [0.05, 0.05, 0.05]}}, mass: 0.1, translate: [0, 0.2, 0.1]}
  - name: tape
    kind: film
    mesh: {sheet: {size: [0.03, 0.01], cells: [3, 1]}}
    material: {young: 2.0e9, poisson: 0.3, density: 1400, thickness: 8.0e-5}
    translate: [0, -0.1, 1.0e-4]
selectors:
  glued: {body: tape, box: {min: [-1, -1, -1], max: [0.02, 1, 1]}}
  grip: {body: tape, box: {min: [0.03, -1, -1], max: [1, 1, 1]}}
  rail: {body: slider}
dirichlet:
  - {selector: grip, mode: velocity, components: [null, 0, "0.3*cos(t)"]}
  - {selector: rail, components: [null, 0, 0]}
loads:
  - {body: block, force: [0, "10*t", 0], until: 0.025}
bonds:
  - {name: glue, selector: glued, to: floor, toughness: 2, strength: 100}
drives:
  - {name: push, body: slider, direction: [1, 0, 0], distance: "0.1*t", max_force: 10}
sensors:
  - {name: cell, sum: [floor, glue]}
contact:
  d_hat: 1.0e-4
  friction_mu: 0.3
  colliders: [{name: floor, kind: plane}]
solver: {dt: 0.01}
simulation: {steps: 4}
