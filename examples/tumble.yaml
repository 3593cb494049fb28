# Soft shapes tumble over a rod and a dome into a tray. make_shapes.py writes the ring and the ball.
# The cube lands on a corner, which is too sharp for its mesh, and the run says so.
bodies:
  - name: noodle
    mesh: {box: {size: [0.19, 0.024, 0.012], cells: [12, 2, 1]}}
    material: &jelly {young: 4.0e4, poisson: 0.4, density: 1000, damping: 15}
    translate: [-0.15, 0.035, 0.105]
  - name: ring
    mesh: ring.msh
    material: *jelly
    rotate: {axis: [1, 0.3, 0], degrees: 25}
    translate: [0.055, -0.02, 0.085]
  - name: ball
    mesh: ball.msh
    material: *jelly
    translate: [-0.045, -0.04, 0.125]
  - name: cube
    mesh: {box: {size: [0.04, 0.04, 0.04], cells: [2, 2, 2]}}
    material: *jelly
    rotate: {axis: [1, 2, 0.5], degrees: 35}
    translate: [0.05, 0.025, 0.13]
  - name: hoop
    mesh: ring.msh
    material: *jelly
    rotate: {axis: [1, 1, 0], degrees: 50}
    translate: [-0.025, -0.01, 0.19]
contact:
  friction_mu: 0.4
  colliders:
    - {name: floor, kind: plane}
    - {name: rod, kind: capsule, from: [-0.055, -0.09, 0.09], to: [-0.055, 0.09, 0.09], radius: 0.01}
    - {name: dome, kind: sphere, center: [0.055, 0, 0], radius: 0.04}
    - {name: tray, kind: mesh, path: tray.obj}
solver: {dt: 0.005}
simulation: {steps: 140}
