# Parameters of the planner and the guard.
/**:
  ros__parameters:
    command_interface: twist_stamped
    controller: diff_drive_controller
