"""Tuning a planner's settings."""

from pmda_ros.bench.tuning.search import tune

__all__ = ["tune"]
