# The settings that matter here, with the values that the UR driver has by default. Keep using the driver's own file.
# From Lyrical on, the driver has joint_trajectory_controller in place of the scaled one, which serves as well.
/**/controller_manager:
  ros__parameters:
    update_rate: 500
    joint_state_broadcaster: {type: joint_state_broadcaster/JointStateBroadcaster}
    speed_scaling_state_broadcaster: {type: ur_controllers/SpeedScalingStateBroadcaster}
    scaled_joint_trajectory_controller: {type: ur_controllers/ScaledJointTrajectoryController}

/**/scaled_joint_trajectory_controller:
  ros__parameters:
    joints: [shoulder_pan_joint, shoulder_lift_joint, elbow_joint, wrist_1_joint, wrist_2_joint, wrist_3_joint]
    command_interfaces: [position]
    state_interfaces: [position, velocity]
    speed_scaling_interface_name: speed_scaling/speed_scaling_factor
    constraints:
      shoulder_pan_joint: {trajectory: 0.2, goal: 0.1}
      shoulder_lift_joint: {trajectory: 0.2, goal: 0.1}
      elbow_joint: {trajectory: 0.2, goal: 0.1}
      wrist_1_joint: {trajectory: 0.2, goal: 0.1}
      wrist_2_joint: {trajectory: 0.2, goal: 0.1}
      wrist_3_joint: {trajectory: 0.2, goal: 0.1}
