"""A robot without a task: its model, actuators, limits and observed bodies."""
