"""Compiled trees and planners. They know a Problem, and nothing of MuJoCo, YAML or ROS."""
