# Fly round a mast and hover at a goal.
model: ../../models/quadrotor.xml
costs:
  arrive: {position: drone, target: [2, 1, 1.5], weight: 5, norm: smooth_l2, smoothing: 0.3}
  level:  {orientation: drone, weight: 2}
  calm:   {qvel: all, weight: 0.2}
  effort: {ctrl: all, target: 2.45, weight: 0.05}
goal: arrive
success: {arrive: 0.05}
allow_contact: false
contact_margin: 0.1
seconds: 5
