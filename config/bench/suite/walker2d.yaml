model: package://gymnasium/envs/mujoco/assets/walker2d_v5.xml
horizon: 0.6
period: 0.025
costs:
  go:     {qvel: rootx, target: 1.5}
  tall:   {position: torso, index: 2, target: 1.2, weight: 20}
  level:  {qpos: rooty, weight: 3}
  effort: {ctrl: all, weight: 0.1}
success: {tall: 0.4, level: 1}
seconds: 2.5
start: {spread: 0.02}
