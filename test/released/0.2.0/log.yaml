environment: { type: log, file: shop-log.csv, arm: banner, reward: clicks, count: views, time: date, segment: device }
policies: [{ type: uniform, label: even-split }, { type: thompson, updateEvery: 250 }]
trials: 64
checkpoints: 3
