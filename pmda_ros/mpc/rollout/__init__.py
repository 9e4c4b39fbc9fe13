"""A MuJoCo task as a Problem."""
