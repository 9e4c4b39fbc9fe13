"""The guard node."""
