bodies:
  - name: soft
    mesh: {box: {size: [0.1, 0.1, 0.1], cells: [1, 1, 1]}}
    material: {young: 1.0e5, poisson: 0.3, density: 1000, damping: 5}
    translate: [0, 0, 1.0e-5]
  - {name: lid, kind: rigid, mesh: {box: {size: [0.05, 0.05, 0.01]}}, mass: 0.1, translate: [0.02, 0.01, 0.10002]}
drives:
  - {name: push, body: lid, direction: [1, 0, 0], distance: "0.01*sin(t)", max_force: 1}
sensors:
  - {name: cell, sum: [floor]}
contact: {friction_mu: 0.3, colliders: [{name: floor, kind: plane}]}
solver: {dt: 0.01, max_iterations: 3}
simulation: {steps: 20000, save_every: 2}
