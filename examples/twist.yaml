# A soft bar is stretched, wrung through a full turn, and let go.
bodies:
  - name: bar
    mesh: {box: {size: [0.2, 0.04, 0.024], cells: [20, 4, 2]}}
    material: {young: 3.0e5, poisson: 0.4, density: 1100, loss_factor: 0.2, damping_frequency: 10}
selectors:
  clamp: {box: {min: [0, 0, 0], max: [0, 1, 1]}}
  grip: {box: {min: [0.2, 0, 0], max: [1, 1, 1]}}
dirichlet:
  - {selector: clamp}
  - selector: grip
    components: ["0.02*(1 - cos(pi*min(t, 1)))", 0, 0]
    rotate: {axis: [1, 0, 0], center: [0, 0.02, 0.012], degrees: "180*(1 - cos(pi*min(t, 1)))"}
    until: 1.1
solver: {dt: 0.01}
simulation: {steps: 200}
