"""The simulator nodes."""
