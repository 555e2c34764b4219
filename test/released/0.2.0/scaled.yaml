environment: { type: gaussian, means: [0.3, 0.5, 0.7], noiseSd: 0.5 }
policies:
  - { type: ucb, label: left-out }
  - { type: ucb, alpha: 2, label: spelled }
  - { type: periodic-restart, period: 50, base: { type: softmax, temperature: 0.1 } }
  - { type: exp3, rewardRange: [0, 1] }
  - raw-ucb
  - kl-ucb
  - { type: explore-then-commit, pulls: 100 }
horizon: 400
trials: 32
checkpoints: 2
