"""Whether the robot does as it is told."""
