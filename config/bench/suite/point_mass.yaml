model: package://dm_control/suite/point_mass.xml
horizon: 1.0
period: 0.04
costs:
  arrive: {qpos: all, weight: 10, norm: smooth_l2, smoothing: 0.01}
  effort: {ctrl: all, weight: 0.05}
success: {arrive: 0.01}
seconds: 4
start: {qpos: {root_x: 0.2, root_y: -0.15}, spread: 0.05}
