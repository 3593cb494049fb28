# A pneumatic finger: air swells a row of chambers over a stiffer sole, and the finger curls.
# make_finger.py wrote the mesh, with the groups `base`, `cavity` and `sole`.
bodies:
  - name: finger
    mesh: {path: finger.msh}
    material: {young: 4.0e5, poisson: 0.4, density: 1100, loss_factor: 0.15, damping_frequency: 5}
    regions:
      - {group: sole, material: {young: 4.0e6}}
selectors:
  base: {group: base}
  cavity: {group: cavity}
dirichlet:
  - {selector: base}
loads:
  - {body: finger, selector: cavity, pressure: "2.0e4*(1 - cos(pi*t))"}
solver: {dt: 0.025}
simulation: {steps: 80}
