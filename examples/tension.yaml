# A tensile test: a rubber strip is gripped at both ends and pulled to twice its length, through 20 equilibria.
# For the force curve: lissom run tension.yaml --out tension.csv, then force/grip against displacement/grip.
bodies:
  - name: strip
    mesh: {box: {size: [0.1, 0.01, 0.002], cells: [30, 3, 1]}}
    material: {young: 1.5e6, poisson: 0.4, density: 1100}
selectors:
  clamp: {box: {min: [0, 0, 0], max: [0, 1, 1]}}
  grip: {box: {min: [0.1, 0, 0], max: [1, 1, 1]}}
dirichlet:
  - {selector: clamp}
  - {selector: grip, components: ["0.1*t", 0, 0]}
body_force: [0, 0, 0]
simulation: {static: true, steps: 20}
