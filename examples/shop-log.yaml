# Eight weeks of an invented shop's even split among three banners. Would a bandit have earned more clicks?
environment: { type: log, file: shop-log.csv, arm: banner, reward: clicks, count: views, time: date, segment: device }
# The shop has about 3,000 views a day.
policies:
  - { type: uniform, label: even-split }
  - { type: thompson, updateEvery: 750 }
  - { type: sliding-window-thompson, window: 36000, updateEvery: 750, label: last-12-days }
