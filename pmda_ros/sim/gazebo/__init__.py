"""A Gazebo world from a MuJoCo model."""
