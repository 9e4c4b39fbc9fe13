# Swing the pole up and balance it.
model: ../../models/cartpole.xml
horizon: 1.0
costs:
  upright: {qpos: hinge, weight: 5, norm: smooth_l2, smoothing: 0.5}
  centred: {qpos: slider, weight: 1}
  calm:    {qvel: all, weight: 0.05}
  effort:  {ctrl: all, weight: 0.1}
success: {upright: 0.1}
success_seconds: 2
start: {spread: 0.3}
