"""Reading MJCF, URDF and xacro."""
