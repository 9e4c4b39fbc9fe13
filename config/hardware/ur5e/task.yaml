# A UR5e under its ROS 2 driver. Not tried on a physical robot.
# The model has a demo post and a floor: copy it, and put your own cell and tool in their place.
model: ../../../models/arm_reach.xml
horizon: 1.0
costs:
  reach: {position: tool, target: [0.45, 0.38, 0.2], weight: 10, norm: smooth_l2, smoothing: 0.02}
  calm:  {qvel: all, weight: 0.1}
goal: reach
success: {reach: 0.01}
allow_contact: false
seconds: 10
robot:
  command: position
  joints: [shoulder_pan_joint, shoulder_lift_joint, elbow_joint, wrist_1_joint, wrist_2_joint, wrist_3_joint]
  world_frame: base_link
  speed_scale: 0.2
  speed_slider: speed_scaling_state_broadcaster/speed_scaling
  # Measure this one. The driver's servoj_lookahead_time, 0.03 s by default, is among the causes of delay.
  # lag:
