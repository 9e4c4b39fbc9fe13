# Parameters of the planner and the guard.
/**:
  ros__parameters:
    command_interface: trajectory
    controller: scaled_joint_trajectory_controller   # or, where that is not loaded, joint_trajectory_controller
