"""Receding-horizon control of a MuJoCo model."""
