# An arm that takes joint torques. Not tried on a physical robot. It does not start until you complete it, below.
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
  command: effort
  joints: [shoulder_pan_joint, shoulder_lift_joint, elbow_joint, wrist_1_joint, wrist_2_joint, wrist_3_joint]
  world_frame: base_link
  speed_scale: 0.2
  # You must state this one, from your robot's manual. A wrong answer makes the arm fall or rise, in a stop too.
  # It is true if the robot adds gravity torque itself, as a UR does, and false if zero torque lets it fall.
  # gravity_compensated:
  holding_controller: holding_controller
