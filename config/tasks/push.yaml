# Push a puck to a goal. The pusher starts on the wrong side, and has to go round.
model: ../../models/push.xml
horizon: 1.5
period: 0.04
costs:
  place: {position: puck, index: [0, 1], target: [-0.25, 0.15], weight: 10, norm: smooth_l2, smoothing: 0.02}
  near:  {position: pusher, target: {position: puck}, weight: 5}
  calm:  {qvel: [pusher_x, pusher_y], weight: 0.5}
goal: place
success: {place: 0.02}
start: {spread: 0.03}
robot: {max_velocity: 0.5}
