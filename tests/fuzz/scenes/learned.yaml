version: 1
bodies:
  - name: brick
    mesh: {box: {size: [0.2, 0.1, 0.1], cells: [2, 1, 1]}}
    material: {young: 1.0e5, poisson: 0.3, density: 1000}
    carrier: {cells: 2}
    translate: [0, 0, 3.0e-4]
selectors:
  clamp: {box: {min: [-1, -1, 0.05], max: [0, 1, 1]}}
dirichlet:
  - {selector: clamp, components: [0, null, null]}
contact: {friction_mu: 0.3, colliders: [{name: floor, kind: plane}]}
solver: {dt: 0.01, method: learned, num_iterations: 1}
simulation: {steps: 20000}
