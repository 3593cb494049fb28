# The scene on which tests/terms checks this folder. Each <number> is a parameter of the gradient.
bodies:
  - name: pad
    order: 1
    mesh: {box: {size: [0.02, 0.017, 0.01], cells: [2, 2, 1]}}
    rotate: {axis: [0, 0, 1], degrees: 20}
    translate: [<0.014>, 0.008, 0.0204]
    material: {young: <4e5>, poisson: 0.3, density: 1000}
  - name: block
    order: 1
    mesh: {box: {size: [0.04, 0.04, 0.02], cells: [3, 3, 1]}}
    material: {young: <2e5>, poisson: 0.3, density: 500}
selectors:
  top: {body: pad, side: +z}
  face: {body: pad, side: -z}
dirichlet: [{selector: top, components: [0, 0, <0.01>*t]}]
suction: [{name: cup, body: pad, selector: face, vacuum: <6e3>*(1 + 5*t), build_time: <0.01>, gap: 1e-3}]
contact: {d_hat: 5e-4, kappa: 1e4, self_collision: false}
solver: {dt: 0.01, tolerance: 1e-9}
simulation: {steps: 4}
