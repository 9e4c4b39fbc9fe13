# Swing up and balance with a motor at the elbow only. The swing and the recovery from a lean both take longer than
# the horizon, so two functions stand in for the future: one pumps energy, the other marks what can be caught.
model: ../../models/acrobot.xml
horizon: 0.8
knots: 6
costs:
  energy:   {function: "acrobot_costs.py:energy", target: 57.879, weight: 0.03}   # J, at rest upright
  balance:  {function: "acrobot_costs.py:imbalance", params: [2.2, 2], norm: l2, weight: 3}
  upright:  {qpos: shoulder, weight: 0.5}
  straight: {qpos: elbow, weight: 1.5}
  calm:     {qvel: all, weight: 0.01}
  effort:   {ctrl: all, weight: 0.1}
success: {upright: 0.15, straight: 0.3}
success_seconds: 2
seconds: 12
start: {spread: 0.3}
