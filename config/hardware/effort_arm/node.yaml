# Parameters of the planner and the guard.
/**:
  ros__parameters:
    command_interface: array
    controller: effort_controller
