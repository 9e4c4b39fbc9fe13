# The motor is too weak to lift the pole, which has to swing away from the goal first.
model: package://dm_control/suite/pendulum.xml
horizon: 2.5
period: 0.04
costs:
  up:     {position: mass, index: 2, target: 1.1, weight: 5}
  calm:   {qvel: all, weight: 0.01}
  effort: {ctrl: all, weight: 0.05}
success: {up: 0.02}
seconds: 10
start: {qpos: {hinge: 3.14}, spread: 0.2}
