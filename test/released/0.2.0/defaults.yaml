environment: { type: gaussian, means: [10, 12, 11], noiseSd: 2 }
policies: [ucb, { type: discounted-thompson, label: dts }, epsilon-greedy]
horizon: 300
trials: 128
checkpoints: 3
sweep:
  environment.noiseSd: [1, 2]
  policies.ucb.alpha: [0.5, 2]
  policies.dts.discount: [0.95, 0.99]
