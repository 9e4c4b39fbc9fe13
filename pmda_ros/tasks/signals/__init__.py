"""The signals that a cost term can be on. Each has a function that finds its numbers in a model."""
