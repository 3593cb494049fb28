# The fruit of gripper.yaml, in 10,368 linear tets, bounces down two steps on a carrier of about 110 cells, whose
# corners are its only unknowns. It still meets the steps with its own surface. For the tets alone:
#   --set bodies.fruit.carrier=null --set bodies.fruit.order=1
bodies:
  - name: fruit
    mesh: fine_fruit.msh
    material: {young: 2.0e4, poisson: 0.4, density: 1000, damping: 5}
    carrier: {cells: 110, weight: 0.05}   # the weight keeps corners that carry next to nothing in line
    rotate: {axis: [1, 2, 0.5], degrees: 35}
    translate: [0, 0, 0.1]
    velocity: [0.25, 0, 0]
contact:
  friction_mu: 0.4
  colliders:
    - {name: floor, kind: plane}
    - {name: upper, kind: box, min: [-0.04, -0.05, 0], max: [0.03, 0.05, 0.05]}
    - {name: lower, kind: box, min: [0.03, -0.05, 0], max: [0.09, 0.05, 0.025]}
solver: {dt: 0.005}
simulation: {steps: 70}
