environment: { type: modulated-bernoulli, arms: 4, prior: { uniform: [0, 1] }, q: 0.01 }
policies: [{ type: discounted-ucb, label: ducb, alpha: 0.15 }, ucb]
horizon: 300
trials: 128
checkpoints: 3
sweep:
  policies.ducb.discount: [0.8, 0.95, 0.999]
