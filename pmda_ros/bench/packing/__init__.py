"""Experiments on box packing."""
