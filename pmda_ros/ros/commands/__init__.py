"""The way from a node to a controller."""
