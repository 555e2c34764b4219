environment: { type: linear, arms: 20, features: sphere, theta: [1, 0, 0, 0, 0, 0, 0, 0], rotation: 2000, noiseSd: 0.5 }
policies: [{ type: discounted-linear-ucb, alpha: 1, discount: 0.99 }]
horizon: 1000
trials: 8192
regret: [dynamic]
