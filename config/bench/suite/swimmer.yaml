model: package://gymnasium/envs/mujoco/assets/swimmer.xml
horizon: 1.5
period: 0.04
costs:
  arrive: {qpos: [slider1, slider2], target: [3, 0], norm: smooth_l2}
  effort: {ctrl: all, weight: 0.02}
seconds: 6
start: {spread: 0.1}
