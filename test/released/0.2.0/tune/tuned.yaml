# Chosen by driftarm tune. To repeat its result: driftarm run tuned.yaml
environment:
  type: modulated-bernoulli
  arms: 4
  prior:
    uniform: [0, 1]
  q: 0.01
policies:
  - label: ducb
    type: discounted-ucb
    alpha: 0.15
    discount: 0.999
  - label: ucb
    type: ucb
horizon: 300
trials: 128
checkpoints: 3
