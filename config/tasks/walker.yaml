# Walk three metres and stay on its feet there.
model: ../../models/walker.xml
horizon: 0.8
terminal: 0.4
costs:
  arrive:  {position: torso, index: 0, target: 3, weight: 3, norm: smooth_l2, smoothing: 0.3}
  height:  {position: torso, index: 2, target: 1.03, weight: 30}
  upright: {qpos: pitch, weight: 5}
  pace:    {qvel: forward, weight: 0.3}
  effort:  {ctrl: all, weight: 0.1}
goal: arrive
success: {arrive: 0.3, height: 0.2, upright: 0.5}
start: {spread: 0.02}
