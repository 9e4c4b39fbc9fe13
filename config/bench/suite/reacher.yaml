model: package://dm_control/suite/reacher.xml
horizon: 0.5
costs:
  reach: {position: finger, target: [-0.1, 0.15, 0.01], weight: 10, norm: smooth_l2, smoothing: 0.01}
  calm: {qvel: all, weight: 1e-3}
seconds: 1.5
start: {spread: 0.02}
success: {reach: 0.01}
