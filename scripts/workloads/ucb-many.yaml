environment: { type: random-piecewise, arms: 10000, changes: 4 }
policies:
  - { type: ucb, alpha: 2 }
horizon: 100000
trials: 128
regret: [dynamic]
ties: first
