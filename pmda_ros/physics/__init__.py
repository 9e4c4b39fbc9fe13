"""MuJoCo: loading models, the planning model, and calling the library from compiled code."""
