# Bring the tool to a point on the far side of a post, touching nothing.
model: ../../models/arm_reach.xml
horizon: 1.0
costs:
  reach: {position: tool, target: [0.45, 0.38, 0.2], weight: 10, norm: smooth_l2, smoothing: 0.02}
  calm:  {qvel: all, weight: 0.1}
goal: reach
success: {reach: 0.01}
allow_contact: false
seconds: 4
start: {spread: 0.1}
robot: {speed_scale: 0.5, world_frame: base_link}
