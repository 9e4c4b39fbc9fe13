"""Receding-horizon control without ROS."""
