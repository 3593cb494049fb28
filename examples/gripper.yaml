# A parallel gripper closes on a soft fruit until it reads 5 N, lifts it and holds it. The sensor `wrist` then
# reads the fruit's weight. make_gripper.py wrote the meshes; the fingers' are in millimetres.
bodies:
  - name: fruit
    mesh: fruit.msh
    material: {young: 1.0e5, poisson: 0.4, density: 1000, loss_factor: 0.3, damping_frequency: 20}
    translate: [0, 0, 1.0e-4]
  - {name: left, kind: rigid, mesh: left_finger.stl, scale: 0.001, mass: 0.04, translate: [-0.036, 0, 0.007]}
  - {name: right, kind: rigid, mesh: right_finger.stl, scale: 0.001, mass: 0.04, translate: [0.036, 0, 0.007]}
selectors:
  left_rail: {body: left}
  right_rail: {body: right}
dirichlet:  # the fingers slide along x, and rise with the arm
  - {selector: left_rail, components: [null, 0, &lift "0.03*(1 - cos(pi*min(1, max(0, (t - 0.7)/0.8))))"]}
  - {selector: right_rail, components: [null, 0, *lift]}
drives:
  - {name: grip, body: left, mirror: right, direction: [1, 0, 0], distance: "0.02*t", max_force: 5}
sensors:
  - {name: wrist, sum: [left, right], at: [0, 0, 0.1]}
contact:
  friction_mu: 0.5
  colliders:
    - {name: table, kind: plane}
    - {name: palm, kind: box, min: [-0.055, -0.016, 0.084], max: [0.055, 0.016, 0.1], motion: {translate: [0, 0, *lift]}}
solver: {dt: 0.01}
simulation: {steps: 200}
