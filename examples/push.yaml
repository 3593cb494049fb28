# The pneumatic finger of finger.yaml hangs over a table, curls, and pushes a rigid block along it.
# force/block reads the push, and force/table the friction that it overcomes.
bodies:
  - name: finger
    mesh: {path: finger.msh}
    material: {young: 4.0e5, poisson: 0.4, density: 1100, loss_factor: 0.15, damping_frequency: 5}
    regions:
      - {group: sole, material: {young: 4.0e6}}
    rotate: {axis: [0, 1, 0], degrees: 90}
    translate: [0, -0.006, 0.09]
  - name: block
    kind: rigid
    mesh: {box: {size: [0.05, 0.04, 0.035]}}
    mass: 0.01
    translate: [-0.053, -0.02, 1.0e-4]
selectors:
  base: {group: base}
  cavity: {group: cavity}
dirichlet:
  - {selector: base}
loads:
  - {body: finger, selector: cavity, pressure: "2.0e4*(1 - cos(pi*t))"}
contact:
  friction_mu: 0.4
  colliders: [{name: table, kind: plane}]
solver: {dt: 0.025}
simulation: {steps: 40}
