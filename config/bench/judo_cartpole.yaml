# The cost of judo's `cartpole`. `pmda bench judo` adds judo's model, horizon and period.
costs:
  upright: {position: trace_pole, index: 2, target: 1, weight: 10, norm: smooth_l2, smoothing: 0.01}
  centred: {qpos: joint_cart, weight: 10, norm: smooth_l2, smoothing: 0.1}
  calm:    {qvel: all, weight: 0.05}
  effort:  {ctrl: all, weight: 0.05}
