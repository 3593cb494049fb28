# The published head with its cap, but reading the analytic step. It has no scenes with contact.
preset: small_published
network: {head: capped}
loss: scale_free
updates: 6000
epochs: 6
scenes:
  mix: {beams: 85, blocks: 5, shapes: 10, voxel: 0, planes: 0, coupled: 0}
  beam_sides: [2, 4]
  beam_length: [5, 15]
jobs: {stages: [[4, 2], [8, 4], [8, 8], [8, 16]], epochs_per_stage: 1, cap_increments: 1}
validation: {states: 16, scenes: 2, steps: 8}
