# A policy of our own against tuned baselines, as the horizon grows and the changes stay four.
environment: { type: random-piecewise, arms: 5, changes: 4 }
policies:
  - { type: windowed-moss, label: SW-MOSS }
  - { type: sliding-window-ucb, label: SW-UCB, alpha: 0.2 }
  - { type: discounted-ucb, label: D-UCB, alpha: 0.2 }
  - { type: ucb, label: UCB }
trials: 2000
styles:
  SW-MOSS: { colour: red, tex: 'SW-MOSS, $\sqrt{\ln^+(\tau / Kn) / n}$' }
  UCB: { colour: black, dash: dashed }
sweep:
  horizon: [1000, 3000, 10000, 30000]
  policies.SW-MOSS.window: { geomspace: { from: 50, to: 12800, count: 9 } }
  policies.SW-UCB.window: { geomspace: { from: 50, to: 12800, count: 9 } }
  policies.D-UCB.discount: [0.95, 0.98, 0.99, 0.995, 0.998, 0.999, 0.9995, 0.9998, 0.9999]
  policies.UCB.alpha: [0.25, 0.5, 1, 2, 4, 8]
