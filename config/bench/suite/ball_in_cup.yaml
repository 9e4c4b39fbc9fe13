model: package://dm_control/suite/ball_in_cup.xml
horizon: 0.8
costs:
  catch: {position: ball, target: {position: target}, weight: 10, norm: smooth_l2}
  effort: {ctrl: all, weight: 0.05}
start: {qpos: {ball_z: 0.1}, spread: 0.02}
seconds: 3
success: {catch: 0.05}
