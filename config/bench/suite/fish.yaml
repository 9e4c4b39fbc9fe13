model: package://dm_control/suite/fish.xml
horizon: 1.0
period: 0.04
costs:
  arrive: {position: mouth, target: [0.15, 0.3, 0.15], weight: 10, norm: smooth_l2, smoothing: 0.02}
  effort: {ctrl: all, weight: 0.01}
success: {arrive: 0.05}
seconds: 4
start: {spread: 0.1}
