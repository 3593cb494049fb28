# A pouch is held below its tear seam, and its top is pulled off from one corner. The seam runs round both
# layers. make_pouch.py wrote the mesh.
bodies:
  - name: pouch
    kind: film
    mesh: pouch.obj
    material: {young: 8.0e8, poisson: 0.4, density: 950, thickness: 80.0e-6, loss_factor: 0.15, damping_frequency: 5}
selectors:
  line: {box: {min: [-1, -1, 0.065], max: [1, 1, 0.065]}}
  hand: {box: {min: [-1, -1, -1], max: [1, 1, 0.045]}}
  tab: {box: {min: [-1, -1, 0.075], max: [0.008, 1, 1]}}
bonds:
  - {name: seam, selector: line, seam: true, toughness: 2.0e4, strength: 1.0e7}
dirichlet:
  - {selector: hand}
  - selector: tab
    rotate: {axis: [0, 1, 0], center: [0.06, 0, 0.065], degrees: "24*t**1.5"}
solver: {dt: 0.04}
simulation: {steps: 25}
