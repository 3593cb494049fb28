# The scene on which tests/terms checks this folder. Each <number> is a parameter of the gradient.
bodies:
  - {name: base, kind: rigid, mesh: &box {box: {size: [0.05, 0.03, 0.02]}}, mass: 0.3}
  - {name: arm, kind: rigid, mesh: *box, translate: [0.1, 0, 0], mass: <0.2>}
  - {name: hand, kind: rigid, mesh: *box, translate: [0.2, 0, 0], mass: 0.1}
  - {name: tip, kind: rigid, mesh: *box, translate: [0.3, 0, 0], mass: 0.1}
  - {name: bob, kind: rigid, mesh: *box, translate: [0.4, 0, 0], mass: 0.05}
joints:
  - {kind: weld, parent: wrist, child: base}
  - {name: shoulder, kind: hinge, parent: base, child: arm, at: [<0.08>, 0, 0], axis: [<0.2>, 1, 0.1], target: <0.5>*t, kp: <1>, kd: <0.05>}
  - {name: reach, kind: slide, parent: arm, child: hand, axis: [1, 0, 0.3], stiffness: <40>, rest: <0.01>, damping: <0.5>, armature: <0.05>}
  - {name: twist, kind: hinge, parent: hand, child: tip, at: [0.28, 0, 0], axis: [0, 1, 0], follows: {joint: shoulder, ratio: <-1.5>}, friction: <0.01>}
  - {kind: ball, parent: tip, child: bob, at: [0.38, 0.01, 0]}
  - {kind: coupling, of: [{joint: shoulder, ratio: <0.02>}, {joint: reach}], speed: 1, max_force: <0.4>}
contact:
  colliders: [{name: wrist, kind: frame, motion: {translate: [0, <0.3>*t*t, 0], rotate: {axis: [0, 0, 1], degrees: <400>*t*t}}}]
solver: {dt: 0.05, tolerance: 1e-9}
simulation: {steps: 4}
