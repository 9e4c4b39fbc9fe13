"""Sixteen tasks in two halves: one to tune the planners on, and one that is only reported."""
