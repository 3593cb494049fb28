# A rubber beam is clamped at one end, swings under its weight, and settles.
# For the final sag alone: --set simulation.static=true --steps 1
bodies:
  - name: beam
    mesh: {box: {size: [0.2, 0.02, 0.02], cells: [20, 2, 2]}}
    material: {young: 2.0e6, poisson: 0.3, density: 1000, damping_ratio: 0.2, damping_frequency: 3.6}
selectors:
  clamp: {box: {min: [0, 0, 0], max: [0, 1, 1]}}
dirichlet:
  - {selector: clamp}
solver: {dt: 0.005}
simulation: {steps: 300}
