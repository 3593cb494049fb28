# Two gel fingertips close on a faceted ball of 50 g with 2 N, and lift it. Each gel is glued to a rigid finger.
# docs/touch.md reads what the gels feel, and docs/environments.md has an agent set the grip.
bodies:
  - {name: ball, kind: rigid, mesh: ball.msh, mass: 0.05, translate: [0, 0, 0.02301]}
  - name: left_gel
    mesh: &gel {box: {size: [0.004, 0.02, 0.02], cells: [2, 6, 6]}}
    material: &silicone {young: 5.0e4, poisson: 0.45, density: 1000, loss_factor: 0.3, damping_frequency: 20}
    translate: [-0.0275, -0.01, 0.013]
  - {name: right_gel, mesh: *gel, material: *silicone, translate: [0.0235, -0.01, 0.013]}
  - name: left
    kind: rigid
    mesh: &finger {box: {size: [0.005, 0.02, 0.05], cells: [1, 1, 1]}}
    mass: 0.02
    translate: [-0.0325, -0.01, 0.013]
    attach: [left_back]
  - {name: right, kind: rigid, mesh: *finger, mass: 0.02, translate: [0.0275, -0.01, 0.013], attach: [right_back]}
selectors:
  left_back: {body: left_gel, side: -x}
  right_back: {body: right_gel, side: +x}
  left_rail: {body: left}
  right_rail: {body: right}
dirichlet:  # the fingers slide along x, and rise with the arm
  - {selector: left_rail, components: [null, 0, &lift "0.01*(1 - cos(pi*min(1, max(0, (t - 0.2)/0.4))))"]}
  - {selector: right_rail, components: [null, 0, *lift]}
drives:
  - {name: grip, body: left, mirror: right, direction: [1, 0, 0], distance: "min(0.02*t, 0.004)", max_force: 2}
contact:
  friction_mu: 0.6
  self_collision: false
  colliders: [{name: table, kind: plane}]
solver: {dt: 0.01}
simulation: {steps: 80}
