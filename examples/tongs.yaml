# A gripper from a URDF, with soft pads, closes on a soft fruit until its motor stalls. It lifts the fruit and
# tips over by 90 degrees. The sensor `wrist` reads weight and inertia, in its own axes.
robots:
  - name: tongs
    path: tongs.urdf
    translate: [0, 0, 0.14]
    targets: {grip: "0.5*t"}
    attach: {left_tip: [left_back], right_tip: [right_back]}
    motion:
      translate: [0, 0, "0.04*(1 - cos(pi*min(1, max(0, (t - 0.5)/0.5))))"]
      rotate: {axis: [1, 0, 0], center: [0, 0, 0.14], degrees: "45*(1 - cos(pi*min(1, max(0, (t - 1.1)/0.8))))"}
bodies:
  - name: fruit
    mesh: fruit.msh
    material: {young: 1.0e5, poisson: 0.4, density: 1000, loss_factor: 0.3, damping_frequency: 20}
  - name: left_pad
    mesh: &pad {box: {size: [0.004, 0.02, 0.03], cells: [1, 3, 4]}}
    material: &gel {young: 2.0e5, poisson: 0.4, density: 1100, loss_factor: 0.2, damping_frequency: 20}
    translate: [-0.038, -0.01, 0.01]
  - {name: right_pad, mesh: *pad, material: *gel, translate: [0.034, -0.01, 0.01]}
selectors:
  left_back: {body: left_pad, side: -x}
  right_back: {body: right_pad, side: +x}
sensors:
  - {name: wrist, sum: [tongs/root], axes: own}
contact:
  friction_mu: 0.8
  colliders: [{name: table, kind: plane}]
solver: {dt: 0.01}
simulation: {steps: 210}
