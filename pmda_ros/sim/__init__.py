"""Simulated robots and episodes."""
