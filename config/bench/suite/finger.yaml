model: package://dm_control/suite/finger.xml
horizon: 0.6
costs:
  spin:   {qvel: hinge, target: -8, weight: 0.1}
  effort: {ctrl: all, weight: 0.05}
seconds: 2.5
start: {spread: 0.1}
