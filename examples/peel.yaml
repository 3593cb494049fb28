# A 25 mm polyester tape is peeled from a plate at 90 degrees. Its free end is raised in the first second, and
# then follows the front, so that it pulls straight up. Kendall's balance gives 9.49 N.
bodies:
  - name: tape
    kind: film
    mesh: {sheet: {size: [0.09, 0.025], cells: [90, 5]}}
    translate: [-0.06, 0, 1.0e-4]
    material: {young: 2.0e9, poisson: 0.3, density: 1400, thickness: 80.0e-6, loss_factor: 0.05, damping_frequency: 10}
selectors:
  glued: {box: {min: [-1, -1, -1], max: [0, 1, 1]}}
  grip: {box: {min: [0.03, -1, -1], max: [1, 1, 1]}}
bonds:
  - {name: glue, selector: glued, to: plate, toughness: 380, strength: 2.0e5}
dirichlet:
  - selector: grip
    rotate: {axis: [0, -1, 0], center: [0, 0, 1.0e-4], degrees: "90*sin(pi/2*min(t, 1))**2"}
    components: ["-0.02*max(0, t - 1)", 0, "0.02*max(0, t - 1)"]
contact:
  colliders:
    - {name: plate, kind: box, min: [-0.07, -0.01, -0.004], max: [0.02, 0.035, 0]}
solver: {dt: 0.03}
simulation: {steps: 100}
