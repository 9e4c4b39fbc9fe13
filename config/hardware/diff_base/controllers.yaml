# The wheels are those of models/mobile_base.xml. With /**, the settings hold in any namespace.
/**/controller_manager:
  ros__parameters:
    update_rate: 100
    joint_state_broadcaster: {type: joint_state_broadcaster/JointStateBroadcaster}
    diff_drive_controller: {type: diff_drive_controller/DiffDriveController}

/**/diff_drive_controller:
  ros__parameters:
    left_wheel_names: [left_wheel_joint]
    right_wheel_names: [right_wheel_joint]
    wheel_radius: 0.08
    wheel_separation: 0.34
    odom_frame_id: odom
    base_frame_id: base_link
    publish_rate: 50.0
    cmd_vel_timeout: 0.25   # seconds after which the base stops by itself; 0 would be never
    open_loop: false        # odometry from the wheels, not from the commands
