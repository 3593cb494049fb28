# Balls press two thin rubber bags onto a table. One is full of air and the other of water.
bodies:
  - name: left
    kind: film
    mesh: &bag {box: {size: [0.08, 0.08, 0.03], cells: [12, 12, 4]}}
    material: &rubber {young: 2.0e6, poisson: 0.45, density: 950, thickness: 0.5e-3, loss_factor: 0.1, damping_frequency: 10}
  - {name: right, kind: film, mesh: *bag, material: *rubber, translate: [0.12, 0, 0]}
cavities:
  - {name: air, body: left, fluid: gas}
  - {name: water, body: right, fluid: liquid}
contact:
  friction_mu: 0.5
  colliders:
    - {name: table, touching: true}
    - {name: on_air, kind: sphere, center: [0.04, 0.04, 0.065], radius: 0.03, motion: &press {translate: [0, 0, -0.028*t]}}
    - {name: on_water, kind: sphere, center: [0.16, 0.04, 0.065], radius: 0.03, motion: *press}
solver: {dt: 0.05}
simulation: {steps: 20}
