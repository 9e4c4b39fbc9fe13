# Gymnasium's Humanoid, which has no ankles, stays on its feet. The model comes from the Python package gymnasium.
model: package://gymnasium/envs/mujoco/assets/humanoid.xml
horizon: 0.6
period: 0.03
costs:
  height: {position: torso, index: 2, target: 1.25, weight: 30}
  level:  {orientation: torso, weight: 1}
  still:  {qvel: root, index: [0, 1], weight: 1}
  left:   {position: left_foot, index: [0, 1], target: {position: pelvis}, weight: 2}
  right:  {position: right_foot, index: [0, 1], target: {position: pelvis}, weight: 2}
  effort: {ctrl: all, weight: 0.1}
success: {height: 0.25}
success_seconds: 9.5
seconds: 10
start: {spread: 0.01}
