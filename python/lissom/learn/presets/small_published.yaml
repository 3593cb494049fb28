# The published head and loss, at the width of `small`.
loss: published
epochs: 16
updates: 30000
network: {head: published}
jobs:
  stages: [[2, 4], [4, 8], [8, 16], [8, 32], [8, 64], [8, 128]]
  epochs_per_stage: 2
  noise: 0.5
  falls_back: false
  cap_increments: 2
