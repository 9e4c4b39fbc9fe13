"""Distances and contacts between geoms."""
