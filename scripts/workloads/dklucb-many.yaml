environment: { type: random-piecewise, arms: 1000, changes: 4 }
policies:
  - { type: discounted-kl-ucb, discount: 0.9999 }
horizon: 10000
trials: 1024
regret: [dynamic]
