# Activate effort_controller, and load holding_controller inactive: it takes over when the guard ends.
/**/controller_manager:
  ros__parameters:
    update_rate: 500
    joint_state_broadcaster: {type: joint_state_broadcaster/JointStateBroadcaster}
    effort_controller: {type: forward_command_controller/ForwardCommandController}
    holding_controller: {type: joint_trajectory_controller/JointTrajectoryController}

/**/effort_controller:
  ros__parameters:
    joints: [shoulder_pan_joint, shoulder_lift_joint, elbow_joint, wrist_1_joint, wrist_2_joint, wrist_3_joint]
    interface_name: effort

# It holds the pose in which it is activated. This needs hardware that also takes positions.
/**/holding_controller:
  ros__parameters:
    joints: [shoulder_pan_joint, shoulder_lift_joint, elbow_joint, wrist_1_joint, wrist_2_joint, wrist_3_joint]
    command_interfaces: [position]
    state_interfaces: [position, velocity]
    set_last_command_interface_value_as_state_on_activation: false   # the measured pose, not an old setpoint
