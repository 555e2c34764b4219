environment: { type: modulated-bernoulli, arms: 4, prior: { uniform: [0, 1] }, q: 0.01 }
policies: [thompson, { type: glr, changes: 3 }, { type: sticky, base: ucb }, { type: losing-streak, base: ucb }]
horizon: 300
trials: 128
checkpoints: 3
curves: [switches]
sweep:
  environment.q: [0.003, 0.03]
