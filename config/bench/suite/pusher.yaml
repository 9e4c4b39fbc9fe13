model: package://gymnasium/envs/mujoco/assets/pusher_v5.xml
horizon: 1.0
period: 0.04
costs:
  place:  {position: object, index: [0, 1], target: [0.45, -0.05], weight: 10, norm: smooth_l2, smoothing: 0.02}
  near:   {position: tips_arm, target: {position: object}, weight: 3, norm: smooth_l2}
  effort: {ctrl: all, weight: 0.01}
success: {place: 0.05}
seconds: 4
start: {qpos: {obj_slidey: -0.2, obj_slidex: 0.1}, spread: 0.03}
