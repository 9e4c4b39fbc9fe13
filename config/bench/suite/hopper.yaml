model: package://dm_control/suite/hopper.xml
horizon: 0.7
period: 0.025
costs:
  go: {qvel: rootx, target: 1}
  tall: {position: torso, index: 2, target: 1.0, weight: 20}
  level: {qpos: rooty, weight: 3}
  effort: {ctrl: all, weight: 0.05}
seconds: 2.5
start: {spread: 0.02}
success: {tall: 0.35}
