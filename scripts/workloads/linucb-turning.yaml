environment: { type: linear, arms: 20, features: sphere, theta: [1, 0, 0, 0, 0, 0, 0, 0], rotation: 2000, noiseSd: 0.5 }
policies: [{ type: linear-ucb, alpha: 1 }]
horizon: 1000
trials: 8192
regret: [dynamic]
