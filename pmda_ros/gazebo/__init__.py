"""A task's robot in Gazebo: its world, its topics and its server. Nothing here imports ROS."""
