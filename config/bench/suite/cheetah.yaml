model: package://dm_control/suite/cheetah.xml
horizon: 0.5
costs:
  run: {qvel: rootx, target: 4}
  level: {qpos: rooty, weight: 10}
  effort: {ctrl: all, weight: 0.05}
seconds: 2.5
start: {spread: 0.02}
success: {level: 1}
