"""Holds only `plant`, a released name."""
