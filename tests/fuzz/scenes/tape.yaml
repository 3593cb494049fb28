bodies:
  - name: tape
    kind: film
    mesh: {sheet: {size: [0.03, 0.01], cells: [3, 1]}}
    material: {young: 2.0e9, poisson: 0.3, density: 1400, thickness: 8.0e-5, yield_stress: 1.0e3}
    limiter: {kind: stress, cap: 0.03}
    translate: [0, 0, 1.0e-4]
selectors:
  glued: {box: {min: [-1, -1, -1], max: [0.01, 1, 1]}}
  grip: {box: {min: [0.03, -1, -1], max: [1, 1, 1]}}
bonds:
  - {name: glue, selector: glued, to: floor, toughness: 20, strength: 1.0e3}
dirichlet:
  - {selector: grip, mode: velocity, components: [0, 0, "0.05*exp(-5*t)"]}
loads:
  - {selector: glued, force: [0, "0.01*sin(t)", 0]}
contact: {colliders: [{name: floor, kind: plane}]}
solver: {dt: 0.01, max_iterations: 12}
simulation: {steps: 20000}
