"""Packing a floor: collision tests, paths and the Problem."""
