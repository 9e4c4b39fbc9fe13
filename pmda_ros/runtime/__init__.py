"""The real-time loop, without ROS."""
