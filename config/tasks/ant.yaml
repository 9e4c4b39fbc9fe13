# Gymnasium's Ant walks at 1 m/s. The model comes from the Python package gymnasium.
model: package://gymnasium/envs/mujoco/assets/ant.xml
horizon: 0.8
period: 0.04
costs:
  pace:   {qvel: root, index: [0, 1], target: [1, 0]}
  height: {position: torso, index: 2, target: 0.55, weight: 10}
  level:  {orientation: torso, weight: 1}
  effort: {ctrl: all, weight: 0.05}
success: {height: 0.25, level: 0.8}
start: {qpos: {root: [0, 0, 0.55, 1, 0, 0, 0], ankle_1: 1, ankle_2: -1, ankle_3: -1, ankle_4: 1}, spread: 0.1}
