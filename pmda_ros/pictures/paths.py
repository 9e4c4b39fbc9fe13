"""Drawing what the planner has in mind."""

from pmda_ros.control.episode import Paths

__all__ = ["Paths"]
