model: package://gymnasium/envs/mujoco/assets/inverted_double_pendulum.xml
horizon: 1.0
costs:
  up:      {position: tip, index: 2, target: 1.2, weight: 10, norm: smooth_l2}
  centred: {qpos: slider}
  calm:    {qvel: all, weight: 0.02}
  effort:  {ctrl: all, weight: 0.1}
success: {up: 0.1}
seconds: 3
start: {spread: 0.1}
