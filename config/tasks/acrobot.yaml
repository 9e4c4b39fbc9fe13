# Swing up and balance with a motor at the elbow only.
model: ../../models/acrobot.xml
horizon: 1.5
knots: 8
costs:
  up:     {position: tip, target: [0, 0, 4.2], weight: 5, norm: smooth_l2, smoothing: 0.5}
  calm:   {qvel: all, weight: 0.05}
  effort: {ctrl: all, weight: 0.1}
success: {up: 0.25}
success_seconds: 2
seconds: 12
start: {spread: 0.3}
