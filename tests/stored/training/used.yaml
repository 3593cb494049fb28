seed: 1
updates: 2
minutes: null
epochs: 1
loss: scale_free
anchor_penalty: 0.0
start: null
patience: 20
network: {head: corrector, width: 4, heads: 1, edge_width: 2, token_width: 2, surface: attention,
  world_edges: 4, cap: 0.05}
optimiser: {rate: 0.003, final_rate: 3.0e-05, warm_up: 100, beta: 0.99, weight_decay: 1.0e-06,
  clip: 1.0}
jobs:
  batch: 2
  pool: 3
  stages:
  - [2, 3]
  epochs_per_stage: 1
  most_queries: 2048
  noise: 0.25
  falls_back: true
  cap_increments: 8
scenes:
  mix: {beams: 60, blocks: 10, shapes: 15, voxel: 5, planes: 5, coupled: 5}
  spacing: 0.025
  dt: [0.0033333333333333335, 0.0033333333333333335]
  gravity: [2, 40]
  beam_sides: [2, 2]
  beam_length: [3, 4]
  sides: [2, 3]
  pinned: 0.5
  library: null
  materials:
    young: [1000.0, 1000000.0]
    poisson: [0.2, 0.49]
    density: [100, 10000.0]
    viscosity: [10, 1000]
    undamped: 0.15
  carriers:
    voxels: 0.4
    inversion_factor: 10
    energy: tets
    weight: null
    reset: false
    tets_per_cell: [4, 10]
  contact:
    bodies: [1, 2]
    sides: [2, 2]
    irregular: 0.5
    pinned: 0.2
    resting: 0.3
    walls: 0.3
    obstacles: [0, 1]
    kappa: null
    radius: null
    tangential: true
    final_rounds: 3
    coupled_truncation: true
    rebuilds_planes: true
    self_contact: true
validation: {states: 3, scenes: 2, steps: 2, queries: 8}
