# A gripper pinches the strap of a polyethylene bag with a 200 g carton in it, takes it off its hook and
# carries it aside. Friction alone holds the strap, and the sensor `wrist` reads the weight.
# make_bag.py wrote the mesh.
bodies:
  - name: bag
    kind: film
    mesh: bag.obj
    material: {young: 8.0e8, poisson: 0.45, density: 950, thickness: 40.0e-6, yield_stress: 37.0e6, loss_factor: 0.15, damping_frequency: 5}
  - {name: carton, kind: rigid, mesh: {box: {size: [0.056, 0.072, 0.068]}}, mass: 0.2, translate: [-0.028, -0.036, 3.0e-4]}
  - {name: left, kind: rigid, mesh: &finger {box: {size: [0.006, 0.022, 0.05]}}, mass: 0.03, translate: [-0.01, -0.011, 0.122]}
  - {name: right, kind: rigid, mesh: *finger, mass: 0.03, translate: [0.004, -0.011, 0.122]}
selectors:
  hook: {body: bag, box: {min: [-1, -1, 0.144], max: [1, 1, 1]}}
  left_rail: {body: left}
  right_rail: {body: right}
dirichlet:
  - {selector: hook, until: 0.25}
  - selector: left_rail
    components: &arm [null, "0.02*(1 - cos(pi*min(1, max(0, (t - 0.3)/0.9))))", "0.01*(1 - cos(pi*min(1, max(0, (t - 0.3)/0.5))))"]
  - {selector: right_rail, components: *arm}
drives:
  - {name: grip, body: left, mirror: right, direction: [1, 0, 0], distance: "0.04*t", max_force: 5}
sensors:
  - {name: wrist, sum: [left, right], at: [0, 0, 0.2]}
contact:
  friction_mu: 0.5
solver: {dt: 0.02}
simulation: {steps: 75}
