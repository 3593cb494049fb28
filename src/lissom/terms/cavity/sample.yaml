# The scene on which tests/terms checks this folder. Each <number> is a parameter of the gradient.
bodies:
  - name: balloon
    kind: film
    mesh: &box {box: {size: [0.06, 0.05, 0.04], cells: [2, 2, 2]}}
    material: &film {young: <1e6>, poisson: 0.3, density: 900, thickness: 1e-3, bending: 0, wrinkling: never}
  - {name: sachet, kind: film, mesh: *box, material: *film, translate: [0, 0.2, 0], velocity: [<0.2>, 0, 0.1]}
  - {name: tyre, kind: film, mesh: *box, material: *film, translate: [0, 0.4, 0]}
  - {name: bladder, kind: film, mesh: *box, material: *film, translate: [0, 0.6, 0]}
selectors:
  top: {side: +z}
dirichlet: [{selector: top, components: [0, 0, <0.02>*t]}]
body_force: [1, 0, <-9.81>]
cavities:
  - {name: air, body: balloon, fluid: gas, pressure: <3e3>, ambient: <5e4>, added_volume: <2e-4>*t}
  - {name: sauce, body: sachet, fluid: liquid, density: <1100>, added_volume: <3e-4>*t}
  - {name: pumped, body: tyre, fluid: gas, pressure: <1e3>, sealed_at: 0.02}
  - {name: filled, body: bladder, fluid: liquid, density: <900>, pressure: <800>, sealed_at: 0.02}
solver: {dt: 0.01, tolerance: 1e-9}
simulation: {steps: 4}
