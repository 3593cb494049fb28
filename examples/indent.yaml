# A steel ball is pressed 2 mm into a silicone pad, and then slid 6 mm along it. The modulus and the friction
# here are guesses, which this command mends from the forces in indent.csv:
#   lissom fit indent.yaml --data indent.csv --free bodies.pad.material.young contact.friction_mu
bodies:
  - name: pad
    mesh: {box: {size: [0.03, 0.024, 0.008], cells: [10, 8, 2]}}
    material: {young: 6.0e5, poisson: 0.4, density: 1100}
selectors:
  base: {box: {min: [-1, -1, -1], max: [1, 1, 0]}}
dirichlet:
  - {selector: base}
contact:
  friction_mu: 0.15
  self_collision: false
  colliders:
    - name: ball
      kind: sphere
      center: [0.012, 0.012, 0.02805]
      radius: 0.02
      motion: {translate: ["0.006*max(0, t - 1)", 0, "-0.002*min(t, 1)"]}
solver: {dt: 0.1}
simulation: {steps: 20}
