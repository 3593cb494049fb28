# The published network, optimiser and sizes, for four GPUs.
preset: small_published
seed: 73
updates: 610000
epochs: 48
network: {width: 192, heads: 6, edge_width: 96, token_width: 64}
optimiser: {rate: 1.0e-4, final_rate: 2.5e-5, warm_up: 0, beta: 0.999}
jobs:
  batch: 16
  pool: 16
  stages: [[1, 8], [2, 16], [4, 32], [8, 64], [16, 128], [32, 128]]
  cap_increments: 8
scenes:
  mix: {beams: 40, blocks: 0, shapes: 0, voxel: 20, planes: 20, coupled: 20}
  beam_sides: [10, 10]
  beam_length: [40, 40]
  sides: [3, 12]
  materials: {poisson: [0.25, 0.49], undamped: 0}
  contact: {bodies: [8, 24], sides: [3, 12], pinned: 0.25, obstacles: [0, 8], kappa: [10, 1000]}
validation: {states: 64, scenes: 16}
